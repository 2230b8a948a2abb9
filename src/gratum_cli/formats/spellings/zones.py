"""Time zones, for ISO text as `read_date` gives it. A date with no time is in none."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache

from gratum_cli.engine.errors import UsageError
from gratum_cli.engine.fields import nearest
from gratum_cli.engine.values import show
from gratum_cli.formats.spellings import Unfit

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
    return len(iso) >= _SECONDS_END and not _has_offset(iso)


def in_zone(iso: str, zone: tzinfo) -> str:
    """A time that names no zone, with the offset that this one had then."""
    if not lacks_zone(iso):
        return iso
    offset = zone.utcoffset(datetime.fromisoformat(iso))
    second_time = zone.utcoffset(datetime.fromisoformat(iso).replace(fold=1))
    if offset != second_time:
        how = "never came" if offset < second_time else "came twice"  # type: ignore[operator]
        raise Unfit(f"{how} in {zone}, as the clocks changed. Give a fixed offset with --timezone")
    return iso + _spelling(offset)


def in_utc(iso: str) -> str:
    """Always with +00:00, which sorts before a fraction of a second, as Z does not."""
    if len(iso) < _SECONDS_END or iso.endswith("+00:00"):
        return iso
    if not _has_offset(iso):
        return iso + "+00:00"
    offset = iso[_SECONDS_END:].lstrip(".0123456789")
    try:
        moment = datetime.fromisoformat(iso[:_SECONDS_END]) - _duration(offset)
    except OverflowError:
        raise Unfit("is outside the years 1 to 9999 in UTC") from None
    return f"{moment.isoformat()}{iso[_SECONDS_END : -len(offset)]}+00:00"


def _has_offset(iso: str) -> bool:
    return iso.count(":") > 2


@cache
def _duration(offset: str) -> timedelta:
    seconds = sum(int(part) * unit for part, unit in zip(offset[1:].split(":"), (3600, 60, 1)))
    return timedelta(seconds=-seconds if offset[0] == "-" else seconds)


@cache
def _spelling(offset: timedelta) -> str:
    return datetime(2000, 1, 1, tzinfo=timezone(offset)).isoformat()[_SECONDS_END:]
