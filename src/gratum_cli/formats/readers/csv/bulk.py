"""Cuts large blocks into cells with Arrow, which is fast but lax.

So a block must first be proven to hold ordinary rows only. Any other is left to `Rows.parse`.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import accumulate
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from gratum_cli.engine.batches.arrow import (
    characters,
    one_value,
    strings,
)
from gratum_cli.formats.readers.csv.arrow_cells import ArrowCells
from gratum_cli.formats.readers.csv.cells import Cells
from gratum_cli.formats.readers.csv.layout import SEPARATORS, Layout
from gratum_cli.formats.readers.csv.numbers import Notation
from gratum_cli.formats.readers.csv.options import Options

pa.enable_signal_handlers(False)  # they would take the place of the step's own

BATCH_ROWS = 2**15
MIN_BYTES, MAX_BYTES = 2**15, 2**24
_MAX_TYPED_COLUMNS = 300  # RE2 has no room for the pattern of a wider row
_MAX_OPEN_BYTES = 2**17  # how far back to look for the start of a row
_THREADS = 2
_STAND_IN = "\x1f"  # for a separator that is not one byte
_LINE_END = r"(?:\r\n|\n|\r)"
_NULL = pa.nulls(1, pa.string())[0]


class Tokens(NamedTuple):
    arrays: list[Any]
    separator: str | None
    proven: list[Notation | None]
    starts: Sequence[int]  # each row's line within the block, from 0
    lines: int
    rest: bytes  # the start of a row that the block ends in

    def parts(self, first_line: int) -> Iterator[tuple[list[Cells], Sequence[int]]]:
        """Columns, and the lines of their rows."""
        for at in range(0, len(self.starts), BATCH_ROWS):
            starts = self.starts[at : at + BATCH_ROWS]
            cells: list[Cells] = [
                ArrowCells(array.slice(at, BATCH_ROWS), self.separator, proven)
                for array, proven in zip(self.arrays, self.proven)
            ]
            if isinstance(starts, range):
                yield cells, range(first_line + starts.start, first_line + starts.stop)
            else:
                yield cells, [first_line + start for start in starts]


class Tokeniser:
    def __init__(self, layout: Layout, options: Options, regular: Mapping[str, Notation]) -> None:
        """`regular` are the columns that probably hold simple numbers only. It may change at any time."""
        self._dialect, self._names = layout.dialect, layout.names
        self._options, self._regular = options, regular
        separator = self._dialect.separator or ""
        self._byte = separator if len(separator.encode()) == 1 else _STAND_IN

    def ahead(self, blocks: Iterable[bytes]) -> Generator[tuple[bytes, Tokens | None], None, None]:
        """Each block with its tokens, made in other threads. Only this thread ever waits for input."""
        pending: deque[tuple[bytes, Future[Tokens | None]]] = deque()
        failure = None
        with ThreadPoolExecutor(_THREADS) as threads:
            remaining = iter(blocks)
            while True:
                try:
                    while not failure and len(pending) <= _THREADS and (block := next(remaining, None)):
                        pending.append((block, threads.submit(self.tokenise, block)))
                except Exception as error:  # it belongs after the rows that came before it
                    failure = error
                if not pending:
                    break
                block, tokens = pending.popleft()
                yield block, tokens.result()
        if failure:
            raise failure

    def tokenise(self, block: bytes) -> Tokens | None:
        """None unless the block, which starts with a row, has only ordinary ones."""
        if self._dialect.spaced or not MIN_BYTES <= len(block) <= MAX_BYTES:
            return None
        if block.startswith(b"\xef\xbb\xbf") or b"\x1a" in block:  # Arrow drops the one, and keeps the other
            return None
        tokens = self._tokenise(block, b"")
        if tokens is None and self._dialect.quotes and (end := _start_of_open_row(block)):
            return self._tokenise(block[:end], block[end:])
        return tokens

    def _tokenise(self, block: bytes, rest: bytes) -> Tokens | None:
        separator = self._dialect.separator
        if self._byte != separator:
            if self._byte.encode() in block:
                return None
            block = block.replace(separator.encode(), self._byte.encode()) if separator else block
        has_quotes = self._dialect.quotes and b'"' in block
        text = one_value(block)
        proven = self._prove(text, has_quotes)
        if proven is None or (arrays := self._cut(text.buffers()[2])) is None or _has_empty_rows(arrays):
            return None
        heights = _line_ends(arrays) if has_quotes else None
        if heights is None:
            starts: Sequence[int] = range(len(arrays[0]) + 1)
        else:
            starts = list(accumulate((ends + 1 for ends in heights), initial=0))
        if separator and self._byte != separator and has_quotes:
            arrays = [pc.replace_substring(array, self._byte, separator) for array in arrays]
        if nulls := self._options.nulls:
            arrays = [pc.if_else(pc.is_in(array, strings(nulls)), _NULL, array) for array in arrays]
        if self._options.unescape:
            arrays = [pc.replace_substring(array, "\\n", "\n") for array in arrays]
        return Tokens(arrays, separator, proven, starts[:-1], starts[-1], rest)

    def _prove(self, text: Any, has_quotes: bool) -> list[Notation | None] | None:
        """One pass proves that every quote is in order and, at no further cost, which cells are numbers."""
        separator = f"\\x{ord(self._byte):02x}"
        cell = rf"[^{separator}\r\n]*"
        if self._dialect.quotes:
            cell = rf'(?:"(?:[^"]|"")*"|[^"{separator}\r\n]{cell})?'
        numeric = list(map(self._likely_notation, self._names))
        if any(numeric):
            row = separator.join(self._number(notation) if notation else cell for notation in numeric)
            if pc.match_substring_regex(text, f"^(?:{row}{_LINE_END})*$").true_count:
                return numeric
        if has_quotes and not pc.match_substring_regex(text, rf"^(?:{cell}[{separator}\r\n])*$").true_count:
            return None
        return [None] * len(self._names)

    def _likely_notation(self, name: str) -> Notation | None:
        notation = self._regular.get(name)
        if len(self._names) > _MAX_TYPED_COLUMNS or self._byte not in SEPARATORS + _STAND_IN:
            return None
        return notation if notation and notation.mark != self._byte else None

    def _number(self, notation: Notation) -> str:
        bare = f"(?:{notation.simple})?"
        return f'(?:{bare}|"{bare}")' if self._dialect.quotes else bare

    def _cut(self, buffer: Any) -> list[Any] | None:
        names = list(map(str, range(len(self._names))))
        try:
            table = csv.read_csv(
                buffer,
                csv.ReadOptions(column_names=names, use_threads=False, block_size=buffer.size + 1),
                csv.ParseOptions(
                    delimiter=self._byte,
                    quote_char=self._dialect.quotes and '"',
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                ),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:  # a short or long row
            return None
        return [column.chunk(0) for column in table.combine_chunks().columns]


def _start_of_open_row(block: bytes) -> int:
    """Where the last row probably starts, if the block ends inside its quotes. Else 0."""
    if block.count(b'"') % 2:
        start, quotes = len(block), 0
        while start and len(block) - start < _MAX_OPEN_BYTES:
            start, end = block.rfind(b"\n", 0, start - 1) + 1, start
            quotes += block.count(b'"', start, end)
            if quotes % 2:
                return start
    return 0


def _has_empty_rows(arrays: Sequence[Any]) -> bool:
    empty = None
    for array in arrays:
        blank = pc.or_(pc.ascii_is_space(array), pc.invert(pc.binary_length(array).cast(pa.bool_())))
        empty = blank if empty is None else pc.and_(empty, blank)
        if not empty.true_count:
            return False
    return True


def _line_ends(arrays: Sequence[Any]) -> list[int] | None:
    """How many each row has within its cells, or None if no row has any."""
    total = None
    for array in arrays:
        text = characters(array)
        if b"\r" in text:
            counts = pc.count_substring_regex(array, _LINE_END)
        elif b"\n" in text:
            counts = pc.count_substring(array, "\n")
        else:
            continue
        total = counts if total is None else pc.add(total, counts)
    return None if total is None else total.to_pylist()
