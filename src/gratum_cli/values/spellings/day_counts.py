"""Dates as numbers: seconds or milliseconds since 1970 in UTC, and Excel's days since 1900."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import repeat

from msgspec import to_builtins  # several times as fast as isoformat

from gratum_cli.values.spellings import Unconvertible

_EPOCH, _EXCEL_EPOCH = datetime(1970, 1, 1), datetime(1899, 12, 30)
_DAY = 86400
_is_whole_seconds = re.compile("[0-9]{1,11}").fullmatch
_LEAP_DAY_1900 = 60  # Excel counts a 29 February that never was


def _from_epoch(places: int, text: str) -> str:
    """`places` is how many of the whole digits are a fraction of a second."""
    whole, _, fraction = text.partition(".")
    places += len(fraction)
    seconds, rest = divmod(int(whole + fraction), 10**places)
    iso = _after(_EPOCH, seconds)
    return f"{iso}.{rest:0{places}}+00:00" if rest else iso + "+00:00"


def from_whole_seconds(texts: list[str]) -> list[str] | None:
    """The fast path for `epoch`, if every text is such a count."""
    if not all(map(_is_whole_seconds, texts)):
        return None
    moments = map(_EPOCH.__add__, map(timedelta, repeat(0), map(int, texts)))
    return [iso + "+00:00" for iso in to_builtins(list(moments))]


def _from_excel(text: str) -> str:
    days = float(text)
    if days < 1 or int(days) == _LEAP_DAY_1900:
        raise ValueError(text)
    iso = _after(_EXCEL_EPOCH, round((days + (days < _LEAP_DAY_1900)) * _DAY))
    return iso[:10] if days.is_integer() else iso


def _after(start: datetime, seconds: int) -> str:
    try:
        iso: str = to_builtins(start + timedelta(0, seconds))
    except OverflowError as error:
        raise ValueError(seconds) from error
    return iso


def _to_epoch(unit: timedelta, iso: str) -> int | float:
    moment = datetime.fromisoformat(iso)
    elapsed = moment - (_EPOCH_IN_UTC if moment.tzinfo else _EPOCH)
    whole, rest = divmod(elapsed, unit)
    return elapsed / unit if rest else whole


def _to_excel(iso: str) -> int | float:
    days = (datetime.fromisoformat(iso).replace(tzinfo=None) - _EXCEL_EPOCH) / timedelta(days=1)
    days -= days < _LEAP_DAY_1900 + 1
    if days < 1:
        raise Unconvertible("is before 1900, where Excel's days start")
    return int(days) if days.is_integer() else days


_EPOCH_IN_UTC = _EPOCH.replace(tzinfo=UTC)
READERS: dict[str, Callable[[str], str]] = {
    "epoch": partial(_from_epoch, 0),
    "epoch-ms": partial(_from_epoch, 3),
    "excel": _from_excel,
}
WRITERS: dict[str, Callable[[str], object]] = {
    "epoch": partial(_to_epoch, timedelta(seconds=1)),
    "epoch-ms": partial(_to_epoch, timedelta(milliseconds=1)),
    "excel": _to_excel,
}
