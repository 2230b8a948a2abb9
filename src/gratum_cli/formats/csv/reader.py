"""CSV, as people really save it.

`layout` reads the first lines, `rows` cuts the rest into cells, and `types` finds the numbers among them.
For large input `body` has whole blocks cut at once, by workers too, with the same result.
"""

import re
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import Any, BinaryIO

from gratum_cli.engine import Batch, Context, FieldWatch
from gratum_cli.errors import Failure, Interrupted
from gratum_cli.formats import format_of
from gratum_cli.formats.csv.body import Body
from gratum_cli.formats.csv.layout import find_layout
from gratum_cli.formats.csv.options import Options
from gratum_cli.formats.csv.types import Oddities, Types
from gratum_cli.formats.dividing import shared_blocks
from gratum_cli.formats.tables.names import Fields
from gratum_cli.formats.text import read_blocks

BLOCK_BYTES = 2**21
BULK_BYTES = 2_000_000  # from here on Arrow is worth its import
_PATIENCE_SECONDS = 1.0
_is_web_page = re.compile(rb"\s*<(!doctype html|html[\s>])", re.I).match


def read(stream: BinaryIO, name: str, ctx: Context, options: Options | None = None) -> Iterator[Batch]:
    reader = Reader(options or Options())
    return reader.typed(reader.cells(stream, name, ctx), ctx)


def read_tsv(stream: BinaryIO, name: str, ctx: Context, options: None = None) -> Iterator[Batch]:
    return read(stream, name, ctx, Options(delimiter="\t"))


class Reader:
    """Reads in two stages, so that the `cells` of several files can be `typed` together."""

    def __init__(
        self, options: Options, fields: Fields | None = None, explains_waiting: bool = False
    ) -> None:
        self._explains_waiting = explains_waiting
        self._options, self.types = options, Types(options)
        self._fields = fields or Fields(options.strict)
        self._bytes = 0
        self._watch: FieldWatch | None = None
        self._notice: threading.Timer | None = None

    def cells(
        self, stream: BinaryIO, name: str, ctx: Context, delimiter: str | None = None
    ) -> Generator[Batch, None, None]:
        """`delimiter` is the separator of this one file, if that is known."""
        options = self._options._replace(delimiter=delimiter or self._options.delimiter)
        live = not stream.seekable()
        body = Body(name, self._options, self.types, self._may_share)
        blocks, signals = self._blocks(stream, name, ctx, live, body), list[Interrupted]()
        try:
            yield from self._cells(
                _until_signal(blocks, signals) if live else blocks, name, ctx, options, body
            )
        finally:
            if signals:
                raise signals[0]

    def _cells(
        self, blocks: Iterator[Any], name: str, ctx: Context, options: Options, body: Body
    ) -> Iterator[Batch]:
        try:
            found = find_layout(blocks, name, options, ctx.note)
        except Failure as failure:
            if (format := format_of(name)) and format.binary and type(failure) is Failure:
                raise Failure(f"{name} is not CSV. Read it with gratum {format.name}.") from failure
            raise
        if found:
            layout, blocks = found
            layout = layout._replace(names=self._fields.of(layout.names, name, ctx))
            rows = body.begin(layout, ctx)
            try:
                for block in blocks:
                    in_bulk = (
                        self._bytes >= BULK_BYTES and len(block) > BULK_BYTES // 50
                    )  # a small one never pays
                    yield from [block] if isinstance(block, Batch) else body.tables(block, in_bulk)
                yield from rows.end()
            finally:
                rows.report()

    def typed(self, batches: Iterable[Batch], ctx: Context) -> Iterator[Batch]:
        keep_partial = ctx.outputs.salvages
        texts = () if ctx.missing_ok else self._options.text_fields
        watch = self._watch = FieldWatch(texts, ctx.note, patterns=texts)
        try:
            with closing(self.types.apply(batches, ctx.note, keep_partial, lambda: self._bytes)) as typed:
                for batch in typed:
                    self._stop_waiting()
                    watch.see(batch, ctx.reading.fixed_columns)
                    yield batch
            watch.end()
        finally:
            self._stop_waiting()
            if isinstance(batches, Generator):
                batches.close()

    def for_worker(self, fields: Fields) -> "Reader":
        reader = Reader(self._options, fields)
        reader.types, reader._bytes = self.types.fresh(), self._bytes
        return reader

    def absorb(self, oddities: Oddities) -> bool:
        """Go on after files that a worker has read, if that can be done."""
        return self._may_share() and self.types.absorb(oddities)

    def _may_share(self) -> bool:
        return self._watch is not None and self._watch.is_satisfied

    def _blocks(self, stream: BinaryIO, name: str, ctx: Context, live: bool, body: Body) -> Iterator[Any]:
        """Blocks of text, and once the body has begun, perhaps the batches of workers."""
        encoding, shares = self._options.encoding, ctx.reading.passes_through
        shared = shared_blocks(stream, name, ctx, encoding, BLOCK_BYTES, body) if shares else None
        for at, block in enumerate(shared or read_blocks(stream, name, ctx.note, encoding, BLOCK_BYTES)):
            if isinstance(block, Batch):
                yield block
                continue
            if not at and not self._options.delimiter and _is_web_page(block):
                raise Failure(f"{name} is a web page, perhaps one to log in. If it is CSV, name its -d.")
            if live and not self._bytes and self._explains_waiting:
                self._start_waiting(ctx)
            self._bytes += len(block)
            yield block if block.endswith((b"\n", b"\r")) else block + b"\n"

    def _start_waiting(self, ctx: Context) -> None:
        message = (
            f"gratum csv: waiting for {self._options.infer_rows:,} rows, to find the types of the columns. "
            "For a live stream, give a smaller --infer-rows N, or --text."
        )
        if not self._notice and not self._options.text:
            self._notice = threading.Timer(_PATIENCE_SECONDS, ctx.say, [message])
            self._notice.daemon = True
            self._notice.start()

    def _stop_waiting(self) -> None:
        if self._notice:
            self._notice.cancel()


def _until_signal(blocks: Iterator[bytes], signals: list[Interrupted]) -> Iterator[bytes]:
    """Put Ctrl-C off until the lines that have come are rows, which --keep-partial keeps."""
    try:
        yield from blocks
    except Interrupted as signal:
        signals.append(signal)
