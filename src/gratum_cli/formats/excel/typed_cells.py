"""Values as typed cells. What Excel would round, run or misread stays text."""

import re
from collections.abc import Callable
from datetime import datetime, time
from typing import Any

from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.datetime import to_excel

from gratum_cli.values import Number, decode, is_plain_number, to_text
from gratum_cli.values.data_types import DataType
from gratum_cli.values.digits import fits_spreadsheet

# Excel has no time zones, and nothing finer than a millisecond.
_CLOCK = re.compile(r"(?:[01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{3}(?:000)?)?)?", re.ASCII)
_MOMENT = re.compile(rf"\d{{4}}-\d\d-\d\d(?:[T ]{_CLOCK.pattern})?", re.ASCII)
_FIRST_SOUND_DAY = datetime(1900, 3, 1)  # before it, Excel's calendar is a day out
_CONTROLS = r"\x00-\x08\x0b-\x1f\ufffe\uffff"
# What XML cannot hold, text that looks like the escape for that, and spaces alone, which would be dropped.
_NOT_XML = re.compile(rf"[{_CONTROLS}]|_(?=x[0-9A-Fa-f]{{4}}[_{_CONTROLS}])|\A\s(?=\s*\Z)")
_TEXTS = ("text", "bytes", "uuid")
_SPELT_BARE = ("integer", "unsigned", "decimal", "float", "boolean")  # in JSON
_EXACT_DIGITS = 15
_GENERAL_DIGITS = 11  # longer whole numbers would show as 1.23E+11


def _clock_format(found: re.Match[str]) -> str:
    return "hh:mm" + ":ss" * bool(found[1]) + ".000" * bool(found[2])


class Cells:
    """Styling a cell is slow, so there is one for each format: write it before asking for the next."""

    def __init__(self, sheet: Any) -> None:
        self._sheet = sheet
        self._styled: dict[str | None, Any] = {}

    def maker(self, kind: DataType | None, format: str | None) -> Callable[[Any], Any]:
        """For the cells of one column, whose numbers and dates get this format."""
        if kind and kind.name in _TEXTS:
            return self._as_text
        make = self._from_text if kind and kind.name in _SPELT_BARE else self.of
        if kind and kind.name == "time":
            make = self._as_time
        if format is None and kind and kind.name == "decimal" and 0 < (kind.places or 0) <= _EXACT_DIGITS:
            format = "0." + "0" * (kind.places or 0)
        if format is None:
            return make

        def formatted(value: Any) -> Any:
            cell = make(value)
            if type(cell) is int:
                return self._cell("n", str(cell), format)
            return self._cell("n", cell._value, format) if getattr(cell, "data_type", "") == "n" else cell

        return formatted

    def _as_text(self, value: Any) -> Any:
        return self.text(text) if (text := to_text(value)) else None

    def _as_time(self, value: Any) -> Any:
        """Only in a column of times, since 10:30 may as well be a score or a length."""
        if type(value) is str and (found := _CLOCK.fullmatch(value)):
            return self._cell("n", repr(to_excel(time.fromisoformat(value))), _clock_format(found))
        return self.of(value)

    def _from_text(self, value: Any) -> Any:
        """In a column of numbers or booleans, "12" is a number and "true" a boolean."""
        if type(value) is str and (is_plain_number(value) or value.lower() in ("true", "false")):
            value = decode(value.lower())
        return self.of(value)

    def of(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind is bool:
            return value
        if kind is int:
            if abs(value) >= 10**_EXACT_DIGITS:
                return self.text(str(value))
            return value if abs(value) < 10**_GENERAL_DIGITS else self._cell("n", str(value), "0")
        if kind is Number:
            return self._fraction(value.text)
        if kind is not str:
            return self.text(to_text(value))
        if value[:1].isalpha() and not _NOT_XML.search(value):  # a bare value is much faster than a cell
            return value
        return (self._moment(value) or self.text(value)) if value else None

    def text(self, text: str) -> Any:
        return self._cell("s", _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text))

    def _fraction(self, digits: str) -> Any:
        if not fits_spreadsheet(digits):
            return self.text(digits)
        decimals = digits.partition(".")[2]
        has_places = decimals.isdigit() and len(decimals) <= _EXACT_DIGITS
        return self._cell("n", digits, "0." + "0" * len(decimals) if has_places else None)

    def _moment(self, text: str) -> Any:
        if not (found := _MOMENT.fullmatch(text)):
            return None
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            return None
        if moment < _FIRST_SOUND_DAY:
            return None
        format = "yyyy-mm-dd" + f" {_clock_format(found)}" * (len(text) > 10)
        return self._cell("n", repr(to_excel(moment)), format)

    def _cell(self, data_type: str, content: str, format: str | None = None) -> Any:
        cell = self._styled.get(format) or WriteOnlyCell(self._sheet)
        if format and format not in self._styled:
            cell.number_format, self._styled[format] = format, cell
        # Setting `value` would guess formulas and errors, round to 16 digits and cut escaped text short.
        cell.data_type, cell._value = data_type, content
        return cell
