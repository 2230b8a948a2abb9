"""A sheet's cells as JSON values, a column at a time."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from math import isfinite
from typing import Any

from python_calamine import CellError

from gratum_cli.values.spellings.durations import iso_duration

_READY = {str, bool, int, type(None)}
_EXACT = 2.0**53  # past this a float has lost digits, and must not pass for a whole number


class Converter:
    def __init__(self, date_format: str | None, error_text: bool) -> None:
        self._date_format, self._error_text = date_format, error_text
        self._timed: Counter[int] = Counter()  # by column: how many more dates have a time than lack one
        self.errors: Counter[str] = Counter()

    def column(self, position: int, cells: Sequence[Any]) -> list[Any]:
        kinds = set(map(type, cells))
        if str in kinds and "" in cells:  # as a formula such as IF(A1, A1, "") leaves it
            cells = [None if cell == "" else cell for cell in cells]
        if kinds <= _READY:
            return list(cells)
        if kinds == {float} and isfinite(sum(cells)):
            return [int(cell) if cell.is_integer() and -_EXACT <= cell <= _EXACT else cell for cell in cells]
        if date in kinds or datetime in kinds:
            cells = self._with_midnights(position, cells)
        return [cell if type(cell) in _READY else self.value(cell) for cell in cells]

    def _with_midnights(self, position: int, cells: Sequence[Any]) -> Sequence[Any]:
        """A sheet stores midnight as it stores a date. Among timestamps, it is one too."""
        kinds = list(map(type, cells))
        self._timed[position] += kinds.count(datetime) - kinds.count(date)
        if self._timed[position] <= 0:
            return cells
        return [datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells]

    def value(self, cell: Any) -> Any:
        kind = type(cell)
        if kind is float:
            if not isfinite(cell):
                return self._error("#NUM!")
            return int(cell) if cell.is_integer() and -_EXACT <= cell <= _EXACT else cell
        if self._date_format and kind in (date, datetime):
            return cell.strftime(self._date_format)
        if kind is date:
            return cell.isoformat()
        if kind in (datetime, time):
            return cell.isoformat(timespec="milliseconds" if cell.microsecond else "seconds")
        if kind is timedelta:
            return iso_duration(cell // timedelta(microseconds=1) * 1000)
        return self._error(cell.value) if kind is CellError else cell

    def _error(self, text: str) -> str | None:
        if self._error_text:
            return text
        self.errors[text] += 1
        return None
