"""Cuts large blocks into cells with Arrow, which is fast but lax.

So it gets only rows that are proven to be ordinary. Any other line, or block, is left to `Rows`.
"""

from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import accumulate, count
from operator import add
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import stringzilla

from gratum_cli.engine.batches.arrow.arrays import characters, joined, one_value, strings, text_scalar
from gratum_cli.engine.batches.selection import Deferred
from gratum_cli.formats.csv.arrow.cutter import Cut, Cutter
from gratum_cli.formats.csv.arrow.tokens import Tokens
from gratum_cli.formats.csv.dialect import LostQuote
from gratum_cli.formats.csv.formulas import GUARDED
from gratum_cli.formats.csv.layout import Layout
from gratum_cli.formats.csv.notation import Notation
from gratum_cli.formats.csv.options import Options
from gratum_cli.formats.csv.separator import SEPARATORS
from gratum_cli.formats.text import count_lines

pa.enable_signal_handlers(False)  # they would take the place of the step's own
pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own reserves a gigabyte, and is no faster here

MIN_BYTES, MAX_BYTES = 2**15, 2**24
_MAX_PATTERN_COLUMNS = 300  # RE2 has no room for the pattern of a wider row
_MAX_OPEN_BYTES = 2**17  # how far back to look for the start of a row
_STAND_IN = "\x1f"  # for a separator that is not one byte
_LINE_END = r"(?:\r\n|\n|\r)"


class Tokeniser:
    def __init__(self, layout: Layout, options: Options, regular: Mapping[str, Notation]) -> None:
        """`regular` are the columns that probably hold simple numbers only. It may change at any time."""
        self._dialect, self._names = layout.dialect, layout.names
        self._options, self._regular = options, regular
        # Some programs end each row, but not the header, with a separator.
        self._width = max(len(self._names), min(map(len, layout.sample), default=0))
        self._quotes = self._dialect.quote == '"'
        separator = self._dialect.separator or ""
        self._byte = separator if len(separator.encode()) == 1 else _STAND_IN
        self._cutter = Cutter(self._byte, self._quotes, self._width)
        self._separator = f"\\x{ord(self._byte):02x}"  # as a pattern
        self._cell = rf"[^{self._separator}\r\n]*"
        if self._quotes:
            self._cell = rf'(?:"(?:[^"]|"")*"|[^"{self._separator}\r\n]{self._cell})?'

    def tokenise(self, block: bytes) -> Tokens | None:
        """The block must start with a row. None if too much in it is out of the ordinary."""
        if not MIN_BYTES <= len(block) <= MAX_BYTES or self._has_foreign_marks(block):
            return None
        if tokens := self._tokenise(block):
            return tokens
        end = _start_of_open_row(block) if self._quotes else 0
        if end and (tokens := self._tokenise(block[:end])):
            return tokens._replace(rest=block[end:])
        return self._sift(block)

    def _has_foreign_marks(self, block: bytes) -> bool:
        """Whether it has quotes, escapes or comments that Arrow does not read as the dialect does."""
        dialect = self._dialect
        quote = None if self._quotes and not dialect.spaced else dialect.quote
        return any(mark and mark.encode() in block for mark in (quote, dialect.escape, dialect.comment))

    def _sift(self, block: bytes) -> Tokens | None:
        """Where each line is a row, the odd ones can be taken out."""
        if self._byte != (self._dialect.separator or _STAND_IN) or self._width > _MAX_PATTERN_COLUMNS:
            return None
        if b"\r" in block and block.count(b"\r") != block.count(b"\r\n"):
            return None
        lines = pc.split_pattern(one_value(block[:-1]), "\n").values
        row = self._row([self._cell] * len(self._names))
        empty = pc.match_substring_regex(lines, rf'^[{self._separator}\s\v"]*$')
        ordinary = pc.and_not(pc.match_substring_regex(lines, rf"^{row}\r?$"), empty)
        if 2 * ordinary.true_count < len(lines):
            return None
        starts = pc.indices_nonzero(pc.invert(ordinary))
        texts = [text + b"\n" for text in lines.take(starts).to_pylist()]
        try:
            records = list(self._dialect.records(texts))
        except LostQuote:
            return None
        broken = (text for text, (_, _, _, sound) in zip(texts, records) if not sound)
        if len(records) < len(texts) or any(text.count(b'"') % 2 for text in broken):
            return None  # a cell goes on in the next line, or may do so
        tokens = self._tokenise(joined(lines.filter(ordinary).view(pa.string()), "\n") + b"\n")
        return tokens and tokens._replace(
            starts=pc.indices_nonzero(ordinary).to_pylist(),
            lines=len(lines),
            odd=list(zip(starts.to_pylist(), texts, records)),
        )

    def _tokenise(self, block: bytes) -> Tokens | None:
        if block.startswith(BOM_UTF8) or b"\x1a" in block:  # Arrow would drop the one, and keep the other
            return None
        separator = self._dialect.separator
        if self._dialect.spaced:
            block = _unspaced(block, str(separator).encode())
        if self._byte != separator:
            if self._byte.encode() in block:
                return None
            block = block.replace(separator.encode(), self._byte.encode()) if separator else block
        has_quotes = self._quotes and b'"' in block
        text = one_value(block)
        proven = self._prove(text, has_quotes)
        if proven is None or (cut := self._cutter.cut(text.buffers()[2])) is None:
            return None
        if any(characters(cut[at]) for at in range(len(self._names), self._width)) or _has_empty_rows(cut):
            return None
        lines = count_lines(block) if has_quotes else cut.rows
        starts: Sequence[int] = range(lines)
        if cut.rows < lines:
            starts = Deferred(cut.rows, partial(_starts, cut))
        guarded = not self._options.exact and b"'" in block
        arrays = [cache(partial(self._read, cut, at, guarded)) for at in range(len(self._names))]
        return Tokens(arrays, separator, proven, starts, lines)

    def _read(self, cut: Cut, at: int, guarded: bool) -> Any:
        array, separator = cut[at], self._dialect.separator
        if separator and self._byte != separator and self._quotes:
            array = pc.replace_substring(array, self._byte, separator)
        if nulls := self._options.nulls:
            array = pc.if_else(pc.is_in(array, strings(nulls)), text_scalar(None), array)
        if guarded and pc.starts_with(array, "'").true_count:
            array = pc.if_else(
                pc.match_substring_regex(array, GUARDED), pc.utf8_slice_codeunits(array, 1), array
            )
        return pc.replace_substring(array, "\\n", "\n") if self._options.unescape else array

    def _prove(self, text: Any, has_quotes: bool) -> list[Notation | None] | None:
        """One pass proves that every quote is in order and, at no further cost, which cells are numbers."""
        separator, cell = self._separator, self._cell
        numeric = list(map(self._likely_notation, self._names))
        if any(numeric):
            row = self._row(self._number(notation) if notation else cell for notation in numeric)
            if pc.match_substring_regex(text, f"^(?:{row}{_LINE_END})*$").true_count:
                return numeric
        if has_quotes and not pc.match_substring_regex(text, rf"^(?:{cell}[{separator}\r\n])*$").true_count:
            return None
        return [None] * len(self._names)

    def _row(self, cells: Iterable[str]) -> str:
        return self._separator.join(cells) + self._separator * (self._width - len(self._names))

    def _likely_notation(self, name: str) -> Notation | None:
        notation = self._regular.get(name)
        if self._width > _MAX_PATTERN_COLUMNS or self._byte not in SEPARATORS + _STAND_IN:
            return None
        return notation if notation and notation.mark != self._byte else None

    def _number(self, notation: Notation) -> str:
        bare = f"(?:{notation.simple})?"
        return f'(?:{bare}|"{bare}")' if self._quotes else bare


def _unspaced(block: bytes, separator: bytes) -> bytes:
    """Without the spaces at the start of each cell. The block has no quotes."""
    for start in (separator, b"\n", b"\r"):
        while start + b" " in block:
            block = block.replace(start + b" ", start)
    return block.lstrip(b" ")


def _start_of_open_row(block: bytes) -> int:
    """Where the last row probably starts, if the block ends inside its quotes. Else 0."""
    if stringzilla.count(block, b'"') % 2:
        start, quotes = len(block), 0
        while start and len(block) - start < _MAX_OPEN_BYTES:
            start, end = block.rfind(b"\n", 0, start - 1) + 1, start
            quotes += block.count(b'"', start, end)
            if quotes % 2:
                return start
    return 0


def _has_empty_rows(arrays: Iterable[Any]) -> bool:
    empty = None
    for array in arrays:
        blank = pc.or_(pc.ascii_is_space(array), pc.invert(pc.binary_length(array).cast(pa.bool_())))
        empty = blank if empty is None else pc.and_(empty, blank)
        if not empty.true_count:
            return False
    return True


def _starts(arrays: Iterable[Any]) -> list[int]:
    """The line of each row, where some cells have several."""
    total: Any = None
    for array in arrays:
        text = characters(array)
        if b"\r" in text:
            counts = pc.count_substring_regex(array, _LINE_END)
        elif b"\n" in text:
            counts = pc.count_substring(array, "\n")
        else:
            continue
        total = counts if total is None else pc.add(total, counts)
    return list(map(add, count(), accumulate(total.to_pylist()[:-1], initial=0)))
