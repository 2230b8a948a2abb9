"""Takes the ordinary rows of a large block all at once. Any other row, or block, is left to `Rows`."""

from functools import partial
from typing import Any

import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import strings, text_scalar
from gratum_cli.formats.csv.arrow.cutter import Cut, Grid, MarkedBlock
from gratum_cli.formats.csv.arrow.tokens import OddRow, Tokens
from gratum_cli.formats.csv.dialect import LostQuote
from gratum_cli.formats.csv.formulas import GUARDED
from gratum_cli.formats.csv.layout import Layout
from gratum_cli.formats.csv.options import Options
from gratum_cli.formats.text import count_lines

MIN_BYTES, MAX_BYTES = 2**15, 2**24
_STAND_IN = "\x1f"  # for a separator that is not one byte


class Tokeniser:
    def __init__(self, layout: Layout, options: Options) -> None:
        self._dialect, self._names, self._options = layout.dialect, layout.names, options
        # Some programs end each row, but not the header, with a separator.
        usual = 0 if options.strict and options.verbatim else min(map(len, layout.sample), default=0)
        self._width = max(len(self._names), usual)
        separator, quote = self._dialect.separator or "", self._dialect.quote or ""
        self._separator = separator if len(separator.encode()) == 1 else _STAND_IN
        self._quote = quote if len(quote.encode()) == 1 and not self._dialect.spaced else None

    def tokenise(self, data: bytes) -> Tokens | None:
        """The block must start with a row. None if too much in it is out of the ordinary."""
        if not MIN_BYTES <= len(data) <= MAX_BYTES or self._has_foreign_marks(data):
            return None
        simplified, options = self._simplified(data), self._options
        is_verbatim = self._quote == '"' and simplified == data and not (options.nulls or options.unescape)
        block = MarkedBlock(simplified, self._separator, self._quote, is_verbatim)
        cut = block.cut(self._width, len(self._names))
        if len(cut.grid) <= len(cut.odd_starts):
            return None
        if simplified != data and (len(cut.odd_starts) or cut.end < len(simplified)):
            return None  # `Rows` must get them as they were
        if (odd := self._odd_rows(cut)) is None:
            return None
        rest = data[cut.end :] if cut.end < len(simplified) else b""
        read = partial(self._read, not options.exact and b"'" in data)
        lines = cut.lines - count_lines(rest)
        return Tokens(cut.grid, len(self._names), read, self._dialect.separator, lines, rest, odd)

    def _has_foreign_marks(self, data: bytes) -> bool:
        """Whether it has quotes, escapes, comments or a Ctrl-Z, which only `Rows` reads."""
        dialect = self._dialect
        marks = [dialect.escape, dialect.comment, "\x1a"]
        marks += [dialect.quote] * (not self._quote) + [_STAND_IN] * (self._separator != dialect.separator)
        return any(mark and mark.encode() in data for mark in marks)

    def _simplified(self, data: bytes) -> bytes:
        """With a separator of one byte, and no space that belongs to it."""
        separator = (self._dialect.separator or _STAND_IN).encode()
        if self._dialect.spaced:
            data = _unspaced(data, separator)
        return data.replace(separator, _STAND_IN.encode()) if len(separator) > 1 else data

    def _odd_rows(self, cut: Cut) -> list[OddRow] | None:
        """None unless the dialect agrees where each of them ends."""
        block, rows = cut.grid.block, list[OddRow]()
        numbers = block.lines_at(cut.odd_starts) if len(cut.odd_starts) else cut.odd_starts
        for line, start, end in zip(numbers.tolist(), cut.odd_starts.tolist(), cut.odd_ends.tolist()):
            text = block.data[start:end]
            try:
                (_, _, cells, sound), *others = self._dialect.records(text.splitlines(keepends=True))
            except LostQuote:
                return None
            if others or (not sound and text.count(str(self._quote).encode()) % 2):
                return None  # a broken cell may go on in the next line
            rows.append(OddRow(line, text, cells, sound))
        return rows

    def _read(self, guarded: bool, grid: Grid, column: int) -> Any:
        array, separator = grid.cells(column), self._dialect.separator
        if separator and self._separator != separator and self._quote:
            array = pc.replace_substring(array, self._separator, separator)
        if nulls := self._options.nulls:
            array = pc.if_else(pc.is_in(array, strings(nulls)), text_scalar(None), array)
        if guarded and pc.starts_with(array, "'").true_count:
            array = pc.if_else(
                pc.match_substring_regex(array, GUARDED), pc.utf8_slice_codeunits(array, 1), array
            )
        return pc.replace_substring(array, "\\n", "\n") if self._options.unescape else array


def _unspaced(block: bytes, separator: bytes) -> bytes:
    """Without the spaces at the start of each cell. The block has no quotes."""
    for start in (separator, b"\n", b"\r"):
        while start + b" " in block:
            block = block.replace(start + b" ", start)
    return block.lstrip(b" ")
