"""For the formats in which each line is a row by itself, so that workers can start at any."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any, BinaryIO

from gratum_cli.engine import Batch, Context
from gratum_cli.formats.dividing import shared_blocks
from gratum_cli.formats.text import BLOCK_BYTES, ReadRows, check_utf8, read_blocks

Parse = Callable[[list[bytes], range, Context], Batch]  # lines, and their numbers. It can be pickled.


def read_by_line(
    stream: BinaryIO, name: str, ctx: Context, parse: Parse, encoding: str | None = None
) -> Iterator[Batch]:
    rows, shares = _Rows(parse), ctx.reading.passes_through
    shared = shared_blocks(stream, name, ctx, encoding, BLOCK_BYTES, rows) if shares else None
    for block in shared or read_blocks(stream, name, ctx.note, encoding):
        yield block if isinstance(block, Batch) else rows.of(block, ctx)


class _Rows:
    parses_again = True

    def __init__(self, parse: Parse) -> None:
        self._parse, self.lines = parse, 0

    def of(self, block: bytes, ctx: Context) -> Batch:
        lines, first = block.splitlines(), self.lines + 1
        self.lines += len(lines)
        return self._parse(lines, range(first, self.lines + 1), ctx)

    def first_row(self, lines: bytes) -> int:
        return 0

    def reader(self) -> ReadRows:
        return partial(_read_range, self._parse)

    def absorb(self, lines: int) -> bool:
        self.lines += lines
        return True


def _read_range(
    parse: Parse, blocks: Iterator[bytes], ctx: Context, memo: dict[Any, Any]
) -> Generator[Batch, None, int]:
    rows = _Rows(parse)
    for block in blocks:
        check_utf8(block)
        yield rows.of(block, ctx)
    return rows.lines
