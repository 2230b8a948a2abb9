"""Dates and times in expressions."""

import datetime
import re
from functools import lru_cache
from typing import Any

from gratum_cli.errors import UsageError
from gratum_cli.values import is_blank, show

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_SHORT = {"s": "second", "sec": "second", "min": "minute", "h": "hour", "d": "day", "w": "week"}
_ORIGIN = datetime.datetime(2000, 1, 3)  # a Monday
_DAY = datetime.timedelta(1)
is_iso = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}").match


def timestamp(value: Any) -> datetime.datetime | None:
    return None if is_blank(value) else datetime.datetime.fromisoformat(str(value))


def date(value: Any, *month_and_day: int) -> datetime.date | None:
    if month_and_day:
        return datetime.date(value, *month_and_day)
    return moment.date() if (moment := timestamp(value)) else None


def now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)


def today() -> datetime.date:
    return now().date()


vars(date).update(today=today, fromisoformat=datetime.date.fromisoformat)


def bucket(time: Any, width: Any, zone: str | None = None) -> datetime.date | None:
    """The start of the span that holds the time.

    A time with an offset goes by the clock of one zone, or else one span would get several names.
    """
    span, clock = _span(width), _zone(zone)
    if not is_iso(text := str(time)):
        if is_blank(time):
            return None
        raise ValueError("bucket takes an ISO time, so put as-date before this step")
    moment = datetime.datetime.fromisoformat(text)
    if moment.tzinfo:
        moment = moment.astimezone(clock)
    if isinstance(span, int):
        year, month = divmod((12 * moment.year + moment.month - 1) // span * span, 12)
        start = datetime.datetime(year, month + 1, 1, tzinfo=moment.tzinfo)
    else:
        start = moment - (moment - _origin(moment.tzinfo)) % span
        if moment.fold and span.total_seconds() <= _SECONDS["hour"]:  # the hour that comes twice
            start = start.replace(fold=1)
    is_day = len(text) == len("2024-03-01") and (isinstance(span, int) or not span % _DAY)
    return start.date() if is_day else start


@lru_cache(maxsize=64)
def _origin(clock: datetime.tzinfo | None) -> datetime.datetime:
    return _ORIGIN.replace(tzinfo=clock)


@lru_cache(maxsize=64)
def _span(width: Any) -> datetime.timedelta | int:
    """A length of time, or a number of months."""
    if isinstance(width, datetime.timedelta) and width.total_seconds() > 0:
        return width
    if found := re.fullmatch(r"\s*([1-9][0-9]{0,5})?\s*([a-z]+?)s?\s*", str(width).lower()):
        times, unit = int(found[1] or 1), _SHORT.get(found[2], found[2])
        if unit in _MONTHS:
            return times * _MONTHS[unit]
        if unit in _SECONDS:
            return datetime.timedelta(seconds=times * _SECONDS[unit])
    units = ", ".join(f"{unit}s" for unit in _SECONDS | _MONTHS)
    raise UsageError(
        f'bucket takes a width such as "15 minutes", not {show(str(width))}. The units are {units}.'
    )


@lru_cache(maxsize=64)
def _zone(name: str | None) -> datetime.tzinfo:
    if name is None:
        return datetime.UTC
    from gratum_cli.values.spellings.zones import find_zone

    return find_zone(name)
