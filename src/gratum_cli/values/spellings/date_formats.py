"""Dates in a format that the user names: strptime's directives, `epoch`, `epoch-ms` or `excel`."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any

from gratum_cli.errors import UsageError
from gratum_cli.values.json_values import show
from gratum_cli.values.spellings import date_patterns
from gratum_cli.values.spellings.date_patterns import (
    DatePattern,
    compile_shapes,
    is_real,
    pattern_of,
    read_all,
    refusing,
)
from gratum_cli.values.spellings.day_counts import READERS, WRITERS, from_whole_seconds

_DIRECTIVE = re.compile("(%.?)", re.DOTALL)
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y"}
_PARTS = {
    "%Y": date_patterns.YEAR,
    "%y": date_patterns.SHORT_YEAR,
    "%m": date_patterns.MONTH,
    "%M": date_patterns.MINUTE,
    "%S": date_patterns.SECOND,
    "%f": date_patterns.FRACTION,
    "%p": date_patterns.HALF,
    "%%": "%",
    **dict.fromkeys(("%d", "%e"), date_patterns.DAY),
    **dict.fromkeys(("%b", "%B"), date_patterns.MONTH_NAME),
    **dict.fromkeys(("%a", "%A"), date_patterns.WEEKDAY),
    **dict.fromkeys(("%H", "%I"), date_patterns.HOUR),
    **dict.fromkeys(("%z", "%Z"), date_patterns.ZONE),
}
_CLOCK = {"%H": slice(11, 13), "%M": slice(14, 16), "%S": slice(17, 19)}  # where ISO text has them
_CALENDAR = {f"%{letter}" for letter in "YymdejaAbBGVuwUW"}
_ISO_SHAPE = re.compile(rb"9999-99-99(T99:99:99(\.9+)?([+-]99:99|Z)?)?")


def reader(formats: Sequence[str]) -> Callable[[list[str]], list[Any]]:
    """Like `read_dates`, for text in the first of these formats that fits."""
    finders = [_finder(_spelt_out(format)) for format in formats]
    why = f"is no real date in the form {' or '.join(formats)}"

    @lru_cache(maxsize=4096)
    def pattern_for(shape: bytes) -> DatePattern:
        fitting = [pattern for find in finders if (pattern := find(shape.decode()))]
        if fitting:
            return fitting[0] if len(fitting) == 1 else partial(_first_real, fitting)
        # What is a date already, such as a workbook's date cell among typed ones, stays one.
        return (lambda iso: iso.replace("Z", "+00:00")) if _ISO_SHAPE.fullmatch(shape) else refusing(why)

    if formats[0] == "epoch":
        return lambda texts: from_whole_seconds(texts) or read_all(texts, pattern_for, why)
    return lambda texts: read_all(texts, pattern_for, why)


def _first_real(fitting: list[DatePattern], text: str) -> str:
    for pattern in fitting[:-1]:
        with suppress(ValueError):
            if is_real(iso := pattern(text)):
                return iso
    return fitting[-1](text)


def _spelt_out(format: str) -> str:
    return _DIRECTIVE.sub(
        lambda found: _SHORTHANDS.get(found[0], found[0]), "epoch" if format == "%s" else format
    )


def _finder(format: str) -> Callable[[str], DatePattern | None]:
    """From a shape to its pattern in this format, if it can be in it."""
    if format in READERS:
        return lambda shape: READERS[format] if re.fullmatch(r"-?9{1,20}(\.9{1,20})?", shape) else None
    pieces = _DIRECTIVE.split(format.strip().replace("%-", "%"))
    directives = set(pieces[1::2])
    if directives.isdisjoint(("%Y", "%y", "%G", "%c", "%x")):
        raise UsageError(f"the format {show(format)} has no year. Write it as for strptime, like %d/%m/%Y.")
    if directives <= _PARTS.keys() and not any(map(str.isdigit, format)):
        regex = "".join(
            _PARTS.get(piece) or re.sub(r"(\\\s)+", r"\\s+", re.escape(piece)) for piece in pieces
        )
        with suppress(re.error):
            match = compile_shapes(regex)
            return lambda shape: pattern_of(found) if (found := match(shape)) else None
    pattern = _by_strptime("".join(pieces), timed=not directives.isdisjoint(("%H", "%I", "%X", "%c")))
    return lambda shape: pattern


def _by_strptime(format: str, timed: bool) -> DatePattern:
    """The slow way, for rare directives such as %j."""
    if "%Z" in format:  # strptime would take this machine's zone, and drop it
        raise UsageError(f"%Z cannot be read in the format {show(format)}. Use %z, or --timezone.")
    try:
        datetime.strptime(datetime(2000, 1, 1, tzinfo=UTC).strftime(format), format)
    except (ValueError, re.error) as error:
        raise UsageError(f"{show(format)} is not a format that strptime reads: {error}.") from error

    def parsed(text: str) -> str:
        moment = datetime.strptime(text, format)
        return (moment if timed else moment.date()).isoformat()

    return parsed


def writer(format: str) -> Callable[[str], object]:
    """From ISO text to this format."""
    format = _spelt_out(format)
    if format in WRITERS:
        return WRITERS[format]
    pieces = _DIRECTIVE.split(format)
    directives = pieces[1::2]
    if not directives or "%s" in directives:  # strftime counts %s from this machine's zone
        raise UsageError(
            f"--to takes a format like %d/%m/%Y, or epoch, epoch-ms or excel, not {show(format)}."
        )
    if not {*_CALENDAR, *_CLOCK}.issuperset(directives):
        return lambda iso: datetime.fromisoformat(iso).strftime(format)
    # strftime is slow, so it runs once for each day and leaves gaps for the time.
    gapped = "".join("%%s" if piece in _CLOCK else piece for piece in pieces)
    for_day = lru_cache(maxsize=2**16)(lambda day: datetime.fromisoformat(day).strftime(gapped))
    if not (places := [_CLOCK[name] for name in directives if name in _CLOCK]):
        return lambda iso: for_day(iso[:10])
    cut = itemgetter(*places)
    return lambda iso: for_day(iso[:10]) % cut(iso + "T00:00:00")
