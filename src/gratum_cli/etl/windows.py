"""Bounds, steps and the windows between them."""

import calendar
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import count, pairwise, takewhile
from typing import Any

from gratum_cli.errors import Failure, UsageError
from gratum_cli.values.spellings.durations import NUMBER, SECONDS, Duration, parse_duration

Bound = Any  # an int, a Decimal, a date or a datetime


def to_bound(value: Any, what: str) -> Bound:
    """From a job file, an option or a query."""
    if isinstance(value, date):
        return value
    if re.fullmatch(NUMBER, text := str(value)):
        return int(text) if text.lstrip("-").isdigit() else Decimal(text)
    for kind in (date, datetime):
        try:
            return kind.fromisoformat(text)
        except ValueError:
            continue
    raise UsageError(f'{what} is "{text}", which is no number, ISO date or ISO timestamp.')


def to_step(value: Any) -> int | Decimal | Duration:
    text = str(value)
    step: int | Decimal | Duration
    if re.fullmatch(NUMBER, text):
        step = to_bound(value, "step")
    elif duration := parse_duration(text):
        step = duration
    else:
        raise UsageError(f'step is "{text}", which is no number or duration such as "7 days" or "1 month".')
    parts = step if isinstance(step, Duration) else (step,)
    if any(part < 0 for part in parts) or not any(parts):
        raise UsageError(f"step is {text}, but it must be more than zero.")
    return step


def windows(start: Bound, step: int | Decimal | Duration, stop: Bound) -> Iterator[tuple[Bound, Bound]]:
    """Each bound is counted from the start, so months do not drift, and each window meets the next."""
    if isinstance(start, date) != isinstance(stop, date):
        raise UsageError(f"start is {start} and stop is {stop}, but both must be numbers, or both dates.")
    if not isinstance(start, date):
        if isinstance(step, Duration):
            raise UsageError(f"start is the number {start}, so step must be a number too.")
        return takewhile(lambda window: window[0] <= stop, pairwise(start + k * step for k in count()))
    if not isinstance(step, Duration):
        step = Duration(0, Decimal(step) * (1 if isinstance(start, datetime) else SECONDS["day"]))
    if step.seconds % SECONDS["day"]:
        start = as_timestamp(start)
    return _dated_windows(start, step, stop)


def _dated_windows(start: date, step: Duration, stop: date) -> Iterator[tuple[date, date]]:
    low = start
    for k in count(1):
        if _comparable(low) > _comparable(stop):
            return
        try:
            high = _later(start, k * step.months, k * step.seconds)
        except (OverflowError, ValueError):
            raise Failure(
                f"the window from {low.isoformat()} would end after the year 9999; any before it are done. "
                "Give an earlier stop or a smaller step."
            ) from None
        yield low, high
        low = high


def _later(start: date, months: int, seconds: Decimal) -> date:
    years, month = divmod(start.month - 1 + months, 12)
    year = start.year + years
    day = min(start.day, calendar.monthrange(year, month + 1)[1])
    return start.replace(year, month + 1, day) + timedelta(microseconds=int(seconds * 1_000_000))


def as_timestamp(day: date) -> datetime:
    return day if isinstance(day, datetime) else datetime.combine(day, time())


def _comparable(bound: date) -> datetime:
    moment = as_timestamp(bound)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
