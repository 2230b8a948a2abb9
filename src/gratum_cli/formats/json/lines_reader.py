"""JSON Lines files."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

from msgspec import Raw

from gratum_cli.engine import Batch, Context, Lines
from gratum_cli.formats.json.lines import read_lines
from gratum_cli.formats.json.rows import Walk, gathered

if TYPE_CHECKING:
    from gratum_cli.formats.json.reader import Options


def read(stream: BinaryIO, name: str, ctx: Context, options: "Options | None" = None) -> Iterator[Batch]:
    encoding = options.encoding if options else None
    if not (options and options.path):
        yield from read_lines(stream, ctx, ctx.reading.wanted, name, encoding, ctx.reading.passes_through)
        return
    walk = Walk(options.path, options.include_root)
    for batch in read_lines(stream, ctx, (), name, encoding):
        yield from _inside(batch, walk, name, ctx)
    if not ctx.missing_ok:
        walk.check(name)


def _inside(documents: Batch, walk: Walk, name: str, ctx: Context) -> Iterator[Batch]:
    """The rows at the path, numbered by their document's line. A document with none is rejected."""
    numbers: list[int] = []
    gave_rows = bytearray(len(documents))

    def blocks() -> Iterator[bytes]:
        for at, (line, number) in enumerate(zip(documents.lines(), documents.numbers)):
            for block in walk.blocks(Raw(line.strip())):
                gave_rows[at] = 1
                numbers.extend([number] * block.count(b"\n"))
                yield block

    for block in gathered(blocks()):
        yield Lines(block.splitlines(keepends=True)).numbered(numbers.copy(), name)
        numbers.clear()
    ctx.keep(documents, gave_rows, f"there are no rows at {walk.path}")
