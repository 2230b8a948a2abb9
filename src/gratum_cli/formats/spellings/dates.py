"""Dates as people write them, to ISO text: `2024-03-01`, or `2024-03-01T08:07:00.5+01:00`.

Month and day names are English on every machine.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from gratum_cli.formats.spellings import Unfit
from gratum_cli.formats.spellings.layouts import (
    DAY,
    FRACTION,
    HALF,
    HOUR,
    MONTH,
    MONTH_NAME,
    WEEKDAY,
    YEAR,
    ZONE,
    Layout,
    compile_shapes,
    layout_of,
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


class Ambiguous(Unfit):
    """The day and the month could change places."""


def read_date(text: str, day_first: bool | None = None) -> str:
    """`day_first` is the order in 04/05/2021. Without it, only what has one reading is taken."""
    text = text.strip()
    layout, month_first = _layouts(shape_of(text))
    if month_first is None:
        return real(layout(text))
    if day_first is None:
        return _only_reading(text, layout, month_first)
    try:
        return real((layout if day_first else month_first)(text))
    except Unfit:
        raise Unfit(f"is no real date with the {'day' if day_first else 'month'} first") from None


def proves_day_first(text: str) -> bool | None:
    """True for 23/05/2021 and False for 05/23/2021. None for a value that proves no order."""
    text = text.strip()
    with suppress(Unfit):
        day_first, month_first = _layouts(shape_of(text))
        if month_first and day_first(text) != month_first(text):
            return _only_reading(text, day_first, month_first) == day_first(text)
    return None


def is_ambiguous(text: str) -> bool:
    try:
        read_date(text)
    except Unfit as unfit:
        return isinstance(unfit, Ambiguous)
    return False


def real(iso: str, parse: Callable[[str], datetime] = datetime.fromisoformat) -> str:
    try:
        parse(iso)
    except ValueError:
        raise Unfit("is no real date or time") from None
    return iso


def _only_reading(text: str, day_first: Layout, month_first: Layout) -> str:
    one, other = day_first(text), month_first(text)
    if one[5:7] > "12":
        return real(other)
    real(one)
    if other[5:7] <= "12" and one != other:
        raise Ambiguous("has two readings. Add --day-first or --month-first")
    return one


@lru_cache(maxsize=4096)
def _layouts(shape: bytes) -> tuple[Layout, Layout | None]:
    """The layout of a shape. If that may have the day first or the month first, both."""
    text = shape.decode() if len(shape) < 100 else ""
    for pattern in _ONE_READING:
        if found := _compiled(pattern)(text):
            return layout_of(found), None
    if found := _compiled(_TWO_READINGS)(text):
        return layout_of(found), layout_of(found, swapped=True)
    if _compiled(_SHORT_YEAR)(text):
        return _refusing("has no century. Give its form, as in --format %d/%m/%y"), None
    if re.fullmatch(r"-?9+(\.9+)?", text):
        return _refusing("is a number. Say what it counts with --format epoch, epoch-ms or excel"), None
    return _refusing("is not a date in a known form. Give that with --format"), None


def _refusing(why: str) -> Layout:
    def refuse(text: str) -> str:
        raise Unfit(why)

    return refuse
