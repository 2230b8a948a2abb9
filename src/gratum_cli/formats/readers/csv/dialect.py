"""How lines are cut into cells."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from gratum_cli.engine.values import MAX_ROW_BYTES

# The csv module takes one character as a separator. This one stands for any other, and is in no valid text.
_STAND_IN = "\ud800"

# Its first line and the one after its last, as indexes; its cells; and whether its quotes are in order.
Record = tuple[int, int, list[str], bool]


class LostQuote(Exception):
    """A quote whose end is not where it should be, so that nobody can tell where its row ends."""

    def __init__(self, start: int, still_open: bool) -> None:
        self.start, self.still_open = start, still_open


class Dialect(NamedTuple):
    separator: str | None  # None in a file of one column
    quotes: bool = True
    spaced: bool = False  # spaces after a separator belong to it

    def records(self, lines: Sequence[bytes]) -> Iterator[Record]:
        """Raises `LostQuote`. A blank line has no cells."""
        csv.field_size_limit(MAX_ROW_BYTES)
        reader, start = self._reader(lines, strict=True), 0
        rows = map(self._restored, reader) if len(self.separator or "") > 1 else reader
        while start < len(lines):
            try:
                for cells in rows:
                    yield start, reader.line_num, cells, True
                    start = reader.line_num
            except csv.Error as error:
                if "end of data" in str(error):
                    raise LostQuote(start, still_open=True) from None
                lenient = self._reader([lines[start], b"\n"], strict=False)
                cells = next(lenient)
                if lenient.line_num > 1:
                    raise LostQuote(start, still_open=False) from None
                yield start, start + 1, self._restored(cells), False
                start += 1

    def _reader(self, lines: Iterable[bytes], strict: bool) -> Any:
        separator = self.separator or _STAND_IN
        texts: Iterable[str] = map(bytes.decode, lines)
        if len(separator) > 1:
            texts, separator = map(str.replace, texts, repeat(separator), repeat(_STAND_IN)), _STAND_IN
        return csv.reader(
            texts,
            delimiter=separator,
            quotechar='"' if self.quotes else None,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=strict,
        )

    def _restored(self, cells: list[str]) -> list[str]:
        if self.separator and len(self.separator) > 1:
            return [cell.replace(_STAND_IN, self.separator) for cell in cells]
        return cells
