"""`finding` reads the first lines, a layout cuts each line, and the types are found as for CSV."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice, zip_longest
from typing import BinaryIO

from gratum_cli.engine import IGNORE_ROW, Batch, Context, Table
from gratum_cli.formats.columns.finding import find_layout
from gratum_cli.formats.columns.layouts import BLANKS, Layout, Listing
from gratum_cli.formats.csv import options as csv
from gratum_cli.formats.csv.cells import Cells, ListedCells
from gratum_cli.formats.csv.reader import Reader
from gratum_cli.formats.tables.names import Fields
from gratum_cli.formats.text import count_lines, read_blocks
from gratum_cli.values import show

_SAMPLE_LINES = 2000
_BULK_BYTES = 60_000  # nearly all that a pipe holds, so more is coming
_MAX_PADDED_CELLS = 2**20
_NO_BREAK = "\xa0".encode()
_without_colours = partial(re.compile(rb"\x1b\[[0-9;]*[mK]").sub, b"")
_is_rule = re.compile(r"[ \t]*+(?:[-=─━]{2,}+[ \t]*+|[-=] ++)*+[-=]?").fullmatch


@dataclass(frozen=True)
class Options:
    layout: Layout | None = None  # else the header shows it
    skip: int = 0
    encoding: str | None = None
    types: csv.Options = field(default_factory=csv.Options)


def read(stream: BinaryIO, name: str, ctx: Context, options: Options | None = None) -> Iterator[Batch]:
    options = options or Options()
    cutter = _Cutter(name, ctx, options)
    blocks = map(_without_colours, read_blocks(stream, name, ctx.note, options.encoding))
    batches = cutter.tables(_with_plain_spaces(blocks, name, ctx))
    for batch in Reader(options.types).typed(batches, ctx):
        yield cutter.unpadded(batch)


def _with_plain_spaces(blocks: Iterator[bytes], name: str, ctx: Context) -> Iterator[bytes]:
    """A table from a web page may be padded with no-break spaces. In any other, they belong to a cell."""
    for first in blocks:
        if _NO_BREAK in first and _is_padded_with_no_breaks(first.decode()):
            ctx.note(f"{name}: read no-break spaces as spaces")
            yield from (block.replace(_NO_BREAK, b" ") for block in chain([first], blocks))
        else:
            yield from chain([first], blocks)


def _is_padded_with_no_breaks(text: str) -> bool:
    """Its first line has them beside other spaces, or has no others between its words."""
    line = text.lstrip().partition("\n")[0].rstrip()
    return bool(re.search("\xa0[ \xa0]| \xa0", line)) or ("\xa0" in line and not re.search("[ \t]", line))


class _Cutter:
    def __init__(self, name: str, ctx: Context, options: Options) -> None:
        self._name, self._ctx, self._options = name, ctx, options
        self._done = 0  # lines
        self._header: str | None = None
        self._names: Sequence[str] = ()
        self._lengths: deque[list[int]] = deque()  # of the rows of each table, where they differ

    def tables(self, blocks: Iterator[bytes]) -> Iterator[Batch]:
        layout = self._options.layout
        wanted = 0 if layout else min(max(self._options.types.infer_rows, 1), _SAMPLE_LINES) + 1
        head, rest = _head(blocks, self._options.skip + wanted)
        self._done, head = self._options.skip, head[self._options.skip :]
        if not layout:
            layout, head = self._found(head)
        self._names = Fields().of(layout.names, self._name, self._ctx)
        self._ctx.reading.fixed_columns &= bool(self._names)
        yield from self._cut(head, layout)
        for block in chain(rest, blocks):
            if columns := len(block) >= _BULK_BYTES and self._in_bulk(block, layout):
                count = count_lines(block) + (not block.endswith((b"\n", b"\r")))
                yield self._table(columns, range(self._done + 1, self._done + count + 1))
                self._done += count
            else:
                yield from self._cut(list(map(bytes.decode, block.splitlines())), layout)

    def _in_bulk(self, block: bytes, layout: Layout) -> Sequence[Cells] | None:
        from gratum_cli.formats.columns.arrow import cut_block

        return cut_block(block, layout, self._header)

    def _found(self, head: list[str]) -> tuple[Layout, list[str]]:
        """The layout, and the lines after the header."""
        start = next((at for at, line in enumerate(head) if not _is_rule(line)), len(head))
        first, *rows = head[start:] or [""]
        is_total = Listing.total(first) and all(map(Listing.entry, rows[:1]))
        is_folder = first.endswith(":") and any(map(Listing.total, rows[:1]))
        if is_total or Listing.entry(first) or is_folder or not first:
            layout: Layout = Listing(Listing.NAMES if first else ())
            start += bool(is_total)
        else:
            self._header = first
            start += 1 + any(map(_is_rule, rows[:1]))
            layout = find_layout(first, [row for row in rows if not (_is_rule(row) or self._is_header(row))])
        self._done += start
        return layout, head[start:]

    def _is_header(self, line: str) -> bool:
        return self._header is not None and line.split() == self._header.split()

    def _cut(self, lines: list[str], layout: Layout) -> Iterator[Batch]:
        rows: list[list[str]] = []
        numbers: list[int] = []
        width = 0
        for number, line in enumerate(lines, self._done + 1):
            if not line.strip(BLANKS):
                self._ctx.reject_text(line, number, "the line is blank", self._name, IGNORE_ROW)
            elif self._is_header(line):
                self._ctx.reject_text(line, number, "the line repeats the header", self._name, IGNORE_ROW)
            elif cells := layout.cut(line):
                if (width := max(width, len(cells))) * len(rows) > _MAX_PADDED_CELLS:
                    yield self._padded(rows, numbers)
                    rows, numbers, width = [], [], len(cells)
                rows.append(cells)
                numbers.append(number)
            else:
                self._ctx.reject_text(line, number, f"{show(line)} {layout.misfit}", self._name)
        self._done += len(lines)
        if rows or self._names:
            yield self._padded(rows, numbers)

    def _padded(self, rows: list[list[str]], numbers: list[int]) -> Batch:
        columns = list(zip_longest(*rows)) or [()] * len(self._names)
        lengths = list(map(len, rows))
        cells = [ListedCells(list(column), None) for column in columns]
        return self._table(cells, numbers, lengths if len(set(lengths)) > 1 else [])

    def _table(self, columns: Sequence[Cells], numbers: Sequence[int], lengths: Sequence[int] = ()) -> Batch:
        self._lengths.append(list(lengths))
        names = self._names or [f"col{at + 1}" for at in range(len(columns))]
        return Table(dict(zip(names, columns)), numbers).numbered(numbers, self._name)

    def unpadded(self, batch: Batch) -> Batch:
        """Each row with only as many fields as its line has words."""
        if not (lengths := self._lengths.popleft()):
            return batch
        return batch.with_rows(dict(islice(row.items(), n)) for row, n in zip(batch.raw_rows(), lengths))


def _head(blocks: Iterator[bytes], count: int) -> tuple[list[str], list[bytes]]:
    """The first lines, and what is left of their last block."""
    lines: list[bytes] = []
    while len(lines) < count and (block := next(blocks, None)) is not None:
        lines += block.splitlines(keepends=True)
    rest = b"".join(lines[count:])
    return [line.rstrip(b"\r\n").decode() for line in lines[:count]], [rest] if rest else []
