"""Time zones, for ISO text as `read_dates` gives it. A date with no time is in none."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import Any

from msgspec import to_builtins  # several times as fast as isoformat

from gratum_cli.errors import UsageError
from gratum_cli.values.fields import nearest
from gratum_cli.values.json_values import show
from gratum_cli.values.spellings import Unconvertible

_HOUR_END = len("2024-03-01T08")
_SECONDS_END = len("2024-03-01T08:07:00")


def find_zone(name: str) -> tzinfo:
    """A name such as Europe/Berlin, or an offset such as +01:00."""
    if found := re.fullmatch(r"([+-])([01]?[0-9]|2[0-3])(?::?([0-5][0-9]))?", name):
        return timezone(_duration(f"{found[1]}{found[2]}:{found[3] or 0}"))
    from zoneinfo import ZoneInfo, available_timezones

    known = available_timezones() - {"localtime"}  # which is this machine's
    real = {zone.lower(): zone for zone in known}.get(name.lower())
    if real is None:
        near = nearest(name, known)
        hint = (
            f"Did you mean {near}?" if near else "Give a name like Europe/Berlin, or an offset like +01:00."
        )
        raise UsageError(f"there is no time zone {show(name)}. {hint}")
    return ZoneInfo(real)


def lacks_zone(iso: str) -> bool:
    return iso.count(":") == 2


def in_zone(zone: tzinfo, iso: str) -> str:
    """A time that names no zone, with the offset that this one had then."""
    if not lacks_zone(iso):
        return iso
    if all_day := _steady_offset(zone, iso[:10]):
        return iso + all_day
    before, after = _offsets(zone, iso)
    if before != after:
        how = "never came" if before < after else "came twice"
        raise Unconvertible(f"{how} in {zone}, as the clocks changed. Give a fixed offset with --timezone")
    return iso + _spelling(before)


@lru_cache(maxsize=2**16)
def _steady_offset(zone: tzinfo, day: str) -> str | None:
    offset, *others = {*_offsets(zone, day), *_offsets(zone, day + "T23:59:59")}
    return None if others else _spelling(offset)


def _offsets(zone: tzinfo, iso: str) -> list[Any]:
    """Before and after any change of the clocks at this time."""
    moment = datetime.fromisoformat(iso)
    return [zone.utcoffset(moment), zone.utcoffset(moment.replace(fold=1))]


def in_utc(iso: str) -> str:
    """Always with +00:00, which sorts before a fraction of a second, as Z does not."""
    if len(iso) < _SECONDS_END or iso.endswith("+00:00"):
        return iso
    if not (offset := iso[_SECONDS_END:].lstrip(".0123456789")):
        return iso + "+00:00"
    try:
        moment = datetime.fromisoformat(iso[:_SECONDS_END]) - _duration(offset)
    except OverflowError:
        raise Unconvertible("is outside the years 1 to 9999 in UTC") from None
    return f"{to_builtins(moment)}{iso[_SECONDS_END : -len(offset)]}+00:00"


def to_zone(zone: tzinfo, iso: str) -> str:
    """The same moment by the clocks of a zone. A time that names none is taken as UTC."""
    if len(iso) < _SECONDS_END:
        return iso
    offset = iso[_SECONDS_END:].lstrip(".0123456789")
    end = len(iso) - len(offset)
    if same_minutes := _whole_hour(zone, iso[:_HOUR_END], offset):
        return f"{same_minutes[0]}{iso[_HOUR_END:end]}{same_minutes[1]}"
    clock, new_offset = _converted(zone, iso[:_SECONDS_END], offset)
    return f"{clock}{iso[_SECONDS_END:end]}{new_offset}"


def all_to_zone(zone: tzinfo, dates: list[Any]) -> list[str] | None:
    """`to_zone` in a third of the time, if all are times of one form that keep their minutes."""
    if set(map(type, dates)) != {str} or len(set(map(len, dates))) > 1 or len(dates[0]) < _SECONDS_END:
        return None
    offset = dates[0][_SECONDS_END:].lstrip(".0123456789")
    end, hours = len(dates[0]) - len(offset), [iso[:_HOUR_END] for iso in dates]
    if "".join(dates).count(":") != dates[0].count(":") * len(dates) or {iso[end:] for iso in dates} != {
        offset
    }:
        return None
    try:
        moved = {hour: found for hour in set(hours) if (found := _whole_hour(zone, hour, offset))}
        new = list(map(moved.__getitem__, hours))
    except (Unconvertible, KeyError):
        return None
    return [f"{hour}{iso[_HOUR_END:end]}{tail}" for (hour, tail), iso in zip(new, dates)]


@lru_cache(maxsize=2**16)
def _whole_hour(zone: tzinfo, hour: str, offset: str) -> tuple[str, str] | None:
    """The hour and offset in that zone, if all of this hour keeps its minutes there."""
    first, last = (_converted(zone, hour + rest, offset) for rest in (":00:00", ":59:59"))
    return (first[0][:_HOUR_END], first[1]) if first[0].endswith(":00:00") and first[1] == last[1] else None


def _converted(zone: tzinfo, clock: str, offset: str) -> tuple[str, str]:
    try:
        moment = datetime.fromisoformat(clock + (offset or "+00:00")).astimezone(zone)
    except OverflowError:
        raise Unconvertible(f"is outside the years 1 to 9999 in {zone}") from None
    return to_builtins(moment)[:_SECONDS_END], _spelling(moment.utcoffset())


@cache
def _duration(offset: str) -> timedelta:
    seconds = sum(int(part) * unit for part, unit in zip(offset[1:].split(":"), (3600, 60, 1)))
    return timedelta(seconds=-seconds if offset[0] == "-" else seconds)


@cache
def _spelling(offset: timedelta) -> str:
    return datetime(2000, 1, 1, tzinfo=timezone(offset)).isoformat()[_SECONDS_END:]
