"""Dates in a format that the user names: strptime's directives, `epoch`, `epoch-ms` or `excel`."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from operator import itemgetter

from gratum_cli.engine.errors import UsageError
from gratum_cli.engine.values import show
from gratum_cli.formats.spellings import Unfit, layouts
from gratum_cli.formats.spellings.dates import real
from gratum_cli.formats.spellings.day_counts import READERS, WRITERS
from gratum_cli.formats.spellings.layouts import Layout, compile_shapes, layout_of, shape_of

_DIRECTIVE = re.compile("(%.?)", re.DOTALL)
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y"}
_PARTS = {
    "%Y": layouts.YEAR,
    "%y": layouts.SHORT_YEAR,
    "%m": layouts.MONTH,
    "%M": layouts.MINUTE,
    "%S": layouts.SECOND,
    "%f": layouts.FRACTION,
    "%p": layouts.HALF,
    "%%": "%",
    **dict.fromkeys(("%d", "%e"), layouts.DAY),
    **dict.fromkeys(("%b", "%B"), layouts.MONTH_NAME),
    **dict.fromkeys(("%a", "%A"), layouts.WEEKDAY),
    **dict.fromkeys(("%H", "%I"), layouts.HOUR),
    **dict.fromkeys(("%z", "%Z"), layouts.ZONE),
}
_PLACES = {
    "%Y": (0, 4),
    "%y": (2, 4),
    "%m": (5, 7),
    "%d": (8, 10),
    "%H": (11, 13),
    "%M": (14, 16),
    "%S": (17, 19),
}
_ISO_SHAPE = re.compile(rb"9999-99-99(T99:99:99(\.9+)?([+-]99:99|Z)?)?")


def reader(formats: Sequence[str]) -> Callable[[str], str]:
    """From text in the first of these formats that fits, to ISO text."""
    finders = [_finder(_spelt_out(format)) for format in formats]
    why = f"is no real date in the form {' or '.join(formats)}"

    @lru_cache(maxsize=4096)
    def fitting(shape: bytes) -> list[Layout]:
        found = [layout for find in finders if (layout := find(shape.decode()))]
        # What is a date already, such as a workbook's date cell among typed ones, stays one.
        return found or ([lambda iso: iso.replace("Z", "+00:00")] if _ISO_SHAPE.fullmatch(shape) else [])

    def read(text: str) -> str:
        text = text.strip()
        for layout in fitting(shape_of(text)):
            try:
                return real(layout(text))
            except Unfit:
                continue
        raise Unfit(why)

    return read


def _spelt_out(format: str) -> str:
    return _DIRECTIVE.sub(
        lambda found: _SHORTHANDS.get(found[0], found[0]), "epoch" if format == "%s" else format
    )


def _finder(format: str) -> Callable[[str], Layout | None]:
    """From a shape to its layout in this format, if it can be in it."""
    if format in READERS:
        return lambda shape: READERS[format] if re.fullmatch(r"-?9{1,20}(\.9{1,20})?", shape) else None
    pieces = _DIRECTIVE.split(format.strip().replace("%-", "%"))
    directives = set(pieces[1::2])
    if directives.isdisjoint(("%Y", "%y", "%G", "%c", "%x")):
        raise UsageError(f"the format {show(format)} has no year. Write it as for strptime, like %d/%m/%Y.")
    if directives <= _PARTS.keys() and not any(map(str.isdigit, format)):
        pattern = "".join(
            _PARTS.get(piece) or re.sub(r"(\\\s)+", r"\\s+", re.escape(piece)) for piece in pieces
        )
        if "%H" in directives:  # as in strptime, AM and PM count only beside %I
            pattern = pattern.replace("?P<half>", "")
        with suppress(re.error):
            match = compile_shapes(pattern)
            return lambda shape: layout_of(found) if (found := match(shape)) else None
    layout = _by_strptime("".join(pieces), timed=not directives.isdisjoint(("%H", "%I", "%X", "%c")))
    return lambda shape: layout


def _by_strptime(format: str, timed: bool) -> Layout:
    """The slow way, for rare directives such as %j."""
    if "%Z" in format:  # strptime would take this machine's zone, and drop it
        raise UsageError(f"%Z cannot be read in the format {show(format)}. Use %z, or --timezone.")
    try:
        datetime.strptime(datetime(2000, 1, 1, tzinfo=UTC).strftime(format), format)
    except (ValueError, re.error) as error:
        raise UsageError(f"{show(format)} is not a format that strptime reads: {error}.") from error

    def parsed(text: str) -> str:
        try:
            moment = datetime.strptime(text, format)
        except ValueError:
            raise Unfit from None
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
    if not _PLACES.keys() >= set(directives):
        return lambda iso: datetime.fromisoformat(iso).strftime(format)
    template, cut = "%s".join(pieces[::2]), itemgetter(*(slice(*_PLACES[name]) for name in directives))
    return lambda iso: template % cut(iso + "T00:00:00")
