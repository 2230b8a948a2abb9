"""Dates as people write them, to ISO text: `2024-03-01`, or `2024-03-01T08:07:00.5+01:00`.

Month and day names are English on every machine.
"""

import re
from functools import lru_cache, partial
from typing import Any

from gratum_cli.values.spellings import Unconvertible
from gratum_cli.values.spellings.date_patterns import (
    DAY,
    FRACTION,
    HALF,
    HOUR,
    MONTH,
    MONTH_NAME,
    WEEKDAY,
    YEAR,
    ZONE,
    DatePattern,
    compile_shapes,
    is_real,
    pattern_of,
    read_all,
    refusing,
    shape_of,
)

_CLOCK = rf"{HOUR}(?::(?P<minute>99)(?::(?P<second>99)(?:[.,]{FRACTION})?)?|(?=\s*[ap]))(?:\s*{HALF})?"
_TIME = rf"(?:(?:[T:]|,?\s+(?:at\s+)?){_CLOCK}(?:\s*{ZONE})?)?"
_BEFORE, _NTH, _GAP = rf"(?:{WEEKDAY}\.?,?\s+)?", f"{DAY}(?:st|nd|rd|th)?", r"(?:[-/]|\.?,?\s*)"
_ONE_READING = (
    rf"{_BEFORE}{YEAR}(?P<mark>[-/.]){MONTH}(?P=mark){DAY}{_TIME}",
    rf"{_BEFORE}{_NTH}(?:\s+of)?{_GAP}{MONTH_NAME}{_GAP}{YEAR}{_TIME}",
    rf"{_BEFORE}{MONTH_NAME}{_GAP}{_NTH}(?!9){_GAP}{YEAR}{_TIME}",
    rf"{YEAR}{_GAP}{MONTH_NAME}{_GAP}{DAY}{_TIME}",
    rf"{_BEFORE}{MONTH_NAME}\s+{DAY}\s+{_CLOCK}(?:\s*{ZONE})?\s+{YEAR}",  # as `date` prints it
    rf"{YEAR}(?P<month>99)(?P<day>99)(?:T(?P<hour>99)(?P<minute>99)(?:(?P<second>99)(?:\.{FRACTION})?)?{ZONE}?)?",
    rf"{YEAR}[年년]\s*{MONTH}[月월]\s*{DAY}[日일]{_TIME}",
)
_TWO_READINGS = rf"{_BEFORE}{DAY}(?P<mark>[-/.])\s?{MONTH}(?P=mark)\s?{YEAR}{_TIME}"
_SHORT_YEAR = rf"(?:99?[-/. ](?:99?|{MONTH_NAME})[-/. ]|[a-z]+ 99?, )99(?:\s.*)?"
_compiled = lru_cache(maxsize=None)(compile_shapes)  # on first use, as help imports every command


def read_dates(texts: list[str], day_first: bool | None = None) -> list[Any]:
    """For each text its ISO text, None if it is empty, or an `Unconvertible`.

    `day_first` is the order in 04/05/2021. Without it, only what has one reading is taken.
    """

    def pattern_for(shape: bytes) -> DatePattern:
        pattern, month_first = _patterns(shape)
        if month_first is None:
            return pattern
        if day_first is None:
            return partial(_only_reading, pattern, month_first)
        return pattern if day_first else month_first

    order = "" if day_first is None else f" with the {'day' if day_first else 'month'} first"
    return read_all(texts, pattern_for, f"is no real date or time{order}")


def orders_of(text: str) -> set[bool]:
    """The values of `day_first` that give a real date. Empty where the order makes no difference."""
    day_first, month_first = _patterns(shape_of(text))
    if month_first is None or day_first(text) == month_first(text):
        return set()
    return {order for order, pattern in ((True, day_first), (False, month_first)) if is_real(pattern(text))}


def _only_reading(day_first: DatePattern, month_first: DatePattern, text: str) -> str:
    one, other = day_first(text), month_first(text)
    if one[5:7] > "12":
        return other
    if other[5:7] <= "12" and one != other and is_real(one):
        raise Unconvertible("has two readings. Add --day-first or --month-first")
    return one


@lru_cache(maxsize=4096)
def _patterns(shape: bytes) -> tuple[DatePattern, DatePattern | None]:
    """The pattern of a shape. If that may have the day first or the month first, both."""
    text = shape.decode() if len(shape) < 100 else ""
    for regex in _ONE_READING:
        if found := _compiled(regex)(text):
            return pattern_of(found), None
    if found := _compiled(_TWO_READINGS)(text):
        return pattern_of(found), pattern_of(found, swapped=True)
    if _compiled(_SHORT_YEAR)(text):
        return refusing("has no century. Give its form, as in --format %d/%m/%y"), None
    if re.fullmatch(r"-?9+(\.9+)?", text):
        return refusing("is a number. Say what it counts with --format epoch, epoch-ms or excel"), None
    return refusing("is not a date in a known form. Give that with --format"), None
