"""From a date as it is written to ISO text, by moving its digits.

The work is done once for each shape: the text with every digit as 9, such as `99 Mar 9999`.
"""

import re
from collections.abc import Callable
from operator import itemgetter

Layout = Callable[[str], str]  # what it gives may still be no real date, such as 30 February

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTH_NUMBERS = {name[:3]: f"{number:02}" for number, name in enumerate(MONTHS, 1)}
_NINES = bytes.maketrans(b"012345678", b"999999999")

# The parts of a regex over shapes.
YEAR, SHORT_YEAR = "(?P<year>9999)", "(?P<short_year>99)"
MONTH, DAY = "(?P<month>99?)", "(?P<day>99?)"
MONTH_NAME = f"(?P<month_name>{'|'.join(MONTHS)}|sept|{'|'.join(_MONTH_NUMBERS)})"
WEEKDAY = "(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)"
HOUR, MINUTE, SECOND, FRACTION = "(?P<hour>99?)", "(?P<minute>99?)", "(?P<second>99?)", "(?P<fraction>9+)"
HALF = r"(?P<half>[ap])\.?m\.?"
ZONE = "(?P<zone>(?:utc|gmt)?(?P<sign>[+-])(?P<zone_hour>99?)(?::?(?P<zone_minute>99))?|z|utc|gmt)"


def shape_of(text: str) -> bytes:
    return text.encode().translate(_NINES)


def compile_shapes(pattern: str) -> Callable[[str], re.Match[str] | None]:
    return re.compile(pattern.replace(r"\s", "[ \t\u00a0\u202f]"), re.IGNORECASE | re.ASCII).fullmatch


def layout_of(found: re.Match[str], swapped: bool = False) -> Layout:
    """The layout of a shape whose parts are found. `swapped` takes its day for the month."""
    parts = {name: text for name, text in found.groupdict().items() if text}
    pieces: list[slice] = []

    def digits(name: str, otherwise: str = "00") -> str:
        if name not in parts:
            return otherwise
        pieces.append(slice(*found.span(name)))
        return "0%s" if len(parts[name]) == 1 and name != "fraction" else "%s"

    month, day = ("day", "month") if swapped else ("month", "day")
    named_month = _MONTH_NUMBERS.get(parts.get("month_name", "")[:3].lower(), "01")
    template = (
        f"{digits('year', '20')}{digits('short_year', '')}-{digits(month, named_month)}-{digits(day, '01')}"
    )
    if "hour" in parts:
        template += f"T{digits('hour')}:{digits('minute')}:{digits('second')}"
        template += f".{digits('fraction')}" if "fraction" in parts else ""
        if "zone" in parts:
            template += f"{parts.get('sign', '+')}{digits('zone_hour')}:{digits('zone_minute')}"
    cut = itemgetter(*pieces)

    def moved(text: str) -> str:
        return template % cut(text)

    is_iso = moved(found.string) == found.string and pieces == sorted(pieces)
    layout: Layout = str if is_iso else moved
    layout = _with_century(layout) if "short_year" in parts else layout
    return _with_24_hours(layout, parts["half"] in "pP") if "half" in parts and "hour" in parts else layout


def _with_century(layout: Layout) -> Layout:
    """As in strptime, 69 is 1969 and 68 is 2068."""

    def dated(text: str) -> str:
        iso = layout(text)
        return "19" + iso[2:] if iso >= "2069" else iso

    return dated


def _with_24_hours(layout: Layout, afternoon: bool) -> Layout:
    hours = {f"{hour:02}": f"{hour % 12 + 12 * afternoon:02}" for hour in range(1, 13)}

    def timed(text: str) -> str:
        iso = layout(text)
        return f"{iso[:11]}{hours.get(iso[11:13], '??')}{iso[13:]}"

    return timed
