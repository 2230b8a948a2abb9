"""Lengths of time, as people type them and as ISO 8601 text."""

import re
from decimal import Decimal
from typing import NamedTuple

from gratum_cli.errors import UsageError

NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}
_MONTHS = {"month": 1, "year": 12}
_TERM = re.compile(rf"\s*({NUMBER})\s*({'|'.join(SECONDS | _MONTHS)})s?\s*")
_ISO_DURATION = re.compile(  # as PostgreSQL gives an interval
    "P(?:(?P<year>N)Y)?(?:(?P<month>N)M)?(?:(?P<week>N)W)?(?:(?P<day>N)D)?"
    "(?:T(?:(?P<hour>N)H)?(?:(?P<minute>N)M)?(?:(?P<second>N)S)?)?".replace("N", NUMBER)
)


class Duration(NamedTuple):
    months: int
    seconds: Decimal


def parse_duration(text: str) -> Duration | None:
    if iso := _ISO_DURATION.fullmatch(text):
        return _duration([(amount, unit) for unit, amount in iso.groupdict().items() if amount])
    return _duration(_TERM.findall(text.lower())) if text and not _TERM.sub("", text.lower()) else None


def seconds_in(text: str, option: str) -> float:
    """For an option that takes a fixed length of time, which a month is not."""
    duration = parse_duration(text)
    if duration is None or duration.months or duration.seconds < 0:
        raise UsageError(
            f"{option} takes seconds, minutes, hours, days or weeks, as in '5 minutes', not {text!r}."
        )
    return float(duration.seconds)


def _duration(terms: list[tuple[str, str]]) -> Duration:
    months = sum(Decimal(amount) * _MONTHS.get(unit, 0) for amount, unit in terms)
    if months % 1:
        raise UsageError("a step of months or years must be a whole number of months.")
    return Duration(
        int(months), Decimal(sum(Decimal(amount) * SECONDS.get(unit, 0) for amount, unit in terms))
    )


def iso_duration(nanoseconds: int) -> str:
    """In hours, as a timesheet shows it: PT30H05M00S."""
    seconds, rest = divmod(abs(nanoseconds), 10**9)
    fraction = f".{rest:09}".rstrip("0").rstrip(".")
    sign = "-" * (nanoseconds < 0)
    return f"{sign}PT{seconds // 3600:02}H{seconds // 60 % 60:02}M{seconds % 60:02}{fraction}S"
