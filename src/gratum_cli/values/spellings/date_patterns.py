"""From a date as it is written to ISO text, by moving its digits.

The work is done once for each shape: the text with every digit as 9, such as `99 Mar 9999`.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from operator import itemgetter
from typing import Any

from gratum_cli.values.spellings import Unconvertible

# It may raise ValueError, and what it gives may still be no real date, such as 30 February.
DatePattern = Callable[[str], str]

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


def read_all(texts: list[str], pattern_for: Callable[[bytes], DatePattern], why_invalid: str) -> list[Any]:
    """For each text its ISO text, None if it is empty, or an error: for 30 February, `why_invalid`."""
    shapes = shape_of("\n".join(texts)).split(b"\n")
    if len(shapes) != len(texts):
        shapes = list(map(shape_of, texts))
    patterns = {shape: pattern_for(shape) for shape in set(shapes)}
    check = datetime.fromisoformat
    if len(patterns) == 1 and isinstance(only := patterns[shapes[0]], _Rearrangement) and shapes[0].isascii():
        with suppress(ValueError):
            if all(map(check, moved := only.for_all(texts))):
                return moved
    results: list[Any] = []
    for text, pattern in zip(texts, map(patterns.__getitem__, shapes)):
        try:
            check(iso := pattern(text))
            results.append(iso)
        except (Unconvertible, ValueError) as error:
            results.append(
                Unconvertible(str(error) if isinstance(error, Unconvertible) else why_invalid)
                if text
                else None
            )
    return results


def is_real(iso: str) -> bool:
    try:
        datetime.fromisoformat(iso)
    except ValueError:
        return False
    return True


def refusing(why: str) -> DatePattern:
    def refuse(text: str) -> str:
        raise Unconvertible(why)

    return refuse


def compile_shapes(regex: str) -> Callable[[str], re.Match[str] | None]:
    return re.compile(regex.replace(r"\s", "[ \t\u00a0\u202f]"), re.IGNORECASE | re.ASCII).fullmatch


def pattern_of(found: re.Match[str], swapped: bool = False) -> DatePattern:
    """The pattern of a shape whose parts are found. `swapped` takes its day for the month."""
    parts = {name: text for name, text in found.groupdict().items() if text}

    def digits(name: str, otherwise: str = "00") -> list[int | str]:
        places = range(*found.span(name)) if name in parts else otherwise
        return ["0", *places] if len(places) == 1 and name != "fraction" else [*places]

    month, day = ("day", "month") if swapped else ("month", "day")
    named_month = _MONTH_NUMBERS.get(parts.get("month_name", "")[:3].lower(), "01")
    plan = [*digits("year", "20"), *digits("short_year", ""), "-", *digits(month, named_month)]
    plan += ["-", *digits(day, "01")]
    if "hour" in parts:
        plan += ["T", *digits("hour"), ":", *digits("minute"), ":", *digits("second")]
        plan += [".", *digits("fraction")] if "fraction" in parts else []
        if "zone" in parts:
            plan += [parts.get("sign", "+"), *digits("zone_hour"), ":", *digits("zone_minute")]
    pattern: DatePattern = _Rearrangement(plan, found.string)
    pattern = _with_century(pattern) if "short_year" in parts else pattern
    return _with_24_hours(pattern, parts["half"] in "pP") if "half" in parts and "hour" in parts else pattern


class _Rearrangement:
    """The pattern that follows a plan, which gives each character or the place to take it from."""

    def __init__(self, plan: list[int | str], shape: str) -> None:
        template, pieces = "", [slice(0)]
        for item in plan:
            last = pieces[-1]
            is_next = item in (last.stop, shape[last.stop : last.stop + 1]) and item != "9"
            if is_next and template.endswith("%s"):  # what is in order already moves in one piece
                pieces[-1] = slice(last.start, last.stop + 1)
            elif isinstance(item, int):
                template, pieces = template + "%s", [*pieces, slice(item, item + 1)]
            else:
                template += item
        self._plan, self._template = plan, template
        self._cut: Callable[[str], object] = itemgetter(*pieces[1:])

    def __call__(self, text: str) -> str:
        return self._template % self._cut(text)

    def for_all(self, texts: list[str]) -> list[str]:
        """For ASCII texts of one length: each move is made in all of them at once."""
        source, width = "".join(texts).encode(), len(texts[0])
        blank = "".join(item if isinstance(item, str) else "?" for item in self._plan) + "\n"
        target = bytearray(blank.encode() * len(texts))
        for at, item in enumerate(self._plan):
            if isinstance(item, int):
                target[at :: len(blank)] = source[item::width]
        return target.decode().splitlines()


def _with_century(pattern: DatePattern) -> DatePattern:
    """As in strptime, 69 is 1969 and 68 is 2068."""

    def dated(text: str) -> str:
        iso = pattern(text)
        return "19" + iso[2:] if iso >= "2069" else iso

    return dated


def _with_24_hours(pattern: DatePattern, afternoon: bool) -> DatePattern:
    hours = {
        f"{hour:02}": f"{hour % 12 + 12 * afternoon:02}" for hour in range(afternoon, 24 if afternoon else 13)
    }

    def timed(text: str) -> str:
        iso = pattern(text)
        return f"{iso[:11]}{hours.get(iso[11:13], '??')}{iso[13:]}"

    return timed
