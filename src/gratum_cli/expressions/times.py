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
_DAY, _HOUR = datetime.timedelta(days=1), datetime.timedelta(hours=1)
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
    if is_iso(text := str(time)):
        return _buckets(width, zone).start(text)
    if is_blank(time):
        return None
    raise ValueError("bucket takes an ISO time, so put as-date before this step")


class _Buckets:
    def __init__(self, width: Any, zone: str | None) -> None:
        self._span, self._zone = _span(width), _zone(zone)
        self._has_whole_days = isinstance(self._span, int) or not self._span % _DAY
        self._origins = {None: _ORIGIN, self._zone: _ORIGIN.replace(tzinfo=self._zone)}
        self._latest: tuple[Any, Any] = False, None  # the zone and start of a span
        self._numbered = lru_cache(maxsize=4096)(self._start_of)

    def start(self, text: str) -> datetime.date:
        moment, span = datetime.datetime.fromisoformat(text), self._span
        latest_zone, latest = self._latest
        if moment.tzinfo is latest_zone and latest <= moment and moment - latest < span:  # as in a log
            return latest  # type: ignore[no-any-return]
        if (zone := moment.tzinfo) and zone is not self._zone:
            moment = moment.astimezone(zone := self._zone)
        if isinstance(span, int):
            start = self._numbered((12 * moment.year + moment.month - 1) // span, zone)
        else:
            start = self._numbered((moment - self._origins[zone]) // span, zone)
            if moment.fold and span <= _HOUR:  # the hour that comes twice
                start = start.replace(fold=1)
            if zone in (None, datetime.UTC) and not self._has_whole_days:
                self._latest = zone, start
        return start.date() if self._has_whole_days and len(text) == len("2024-03-01") else start

    def _start_of(self, number: int, zone: datetime.tzinfo | None) -> datetime.datetime:
        if not isinstance(self._span, int):
            return self._origins[zone] + number * self._span
        year, month = divmod(number * self._span, 12)
        return datetime.datetime(year, month + 1, 1, tzinfo=zone)


_buckets = lru_cache(maxsize=64)(_Buckets)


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


def _zone(name: str | None) -> datetime.tzinfo:
    if name is None:
        return datetime.UTC
    from gratum_cli.values.spellings.zones import find_zone

    return find_zone(name)
