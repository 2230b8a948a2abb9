"""--if-newer: which of two versions of a row is the later.

The database cannot be asked, since it may keep times as text, in any spelling and zone.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from gratum_cli.engine import INVALID_FORMAT, Batch, Context, Rejection
from gratum_cli.errors import Failure
from gratum_cli.values import PLAIN_NUMBER, is_blank, show

_is_number = re.compile(rf"{PLAIN_NUMBER}|-?[0-9]+").fullmatch
_past_microseconds = re.compile(r"[.,]\d{6}(\d+)").search
_NO_VERSION = "is neither a number nor an ISO date"


def version(value: Any) -> Any:
    """What a number or an ISO time is ordered by, or None for anything else. A time with no zone is UTC."""
    if type(value) is int:
        return value
    text = str(value)
    if _is_number(text):
        return Decimal(text)
    with suppress(ValueError):
        moment, finer = datetime.fromisoformat(text), _past_microseconds(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC), finer[1].rstrip("0") if finer else ""
    return None


def with_versions(batch: Batch, field: str, ctx: Context) -> Batch:
    faults = {
        at: Rejection(INVALID_FORMAT, f"{field} is {show(value)}, which {_NO_VERSION}. Use as-date")
        for at, value in enumerate(batch.named(field).values)
        if version(value) is None
    }
    return ctx.reject(batch, faults)


def newer_flags(
    name: str, values: Sequence[Any], firsts: Sequence[int], stored: Iterable[Sequence[Any]]
) -> bytes:
    """For each row, whether it is newer than the table's row and all earlier ones with its key.

    `firsts` has the first row with each row's key. `stored` pairs a row with the table's value for its key.
    """
    newest: dict[int, Any] = {}

    def advances(at: int, value: Any) -> bool:
        found, known = version(value), newest.get(firsts[at])
        if found is None:
            raise Failure(f"--if-newer cannot compare with {name}: {show(str(value))} {_NO_VERSION}.")
        if known is not None and isinstance(found, tuple) != isinstance(known, tuple):
            raise Failure(f"--if-newer cannot compare numbers with dates, and {name} has both.")
        if is_newer := known is None or found > known:
            newest[firsts[at]] = found
        return is_newer

    for at, value in stored:
        if not is_blank(value):
            advances(at, value)
    return bytes(map(advances, range(len(values)), values))
