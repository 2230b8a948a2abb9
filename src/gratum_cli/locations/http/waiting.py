"""How long a server asks to be left alone."""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_RATE_LIMITS = ("x-ratelimit", "x-rate-limit", "ratelimit")
_YEAR_2001 = 10**9  # a reset below this is a number of seconds to wait, and not a time


def asked_wait(response: httpx.Response) -> float | None:
    """In seconds. A time that the server names is on its own clock."""
    headers = response.headers

    def until(then: float) -> float:
        return max(then - (_time(headers.get("date", "")) or time.time()), 0)

    after = headers.get("retry-after", "")
    if _NUMBER.fullmatch(after):
        return float(after)
    if then := _time(after):
        return until(then)
    for limit in _RATE_LIMITS:
        # GitHub names the reset in every answer, also in a 403 that no waiting will mend.
        is_used_up = response.status_code == 403 and headers.get(f"{limit}-remaining", "0") == "0"
        if not (is_used_up or response.status_code == 429):
            continue
        reset = headers.get(f"{limit}-reset", "")
        if (then := float(reset) if _NUMBER.fullmatch(reset) else _time(reset)) is not None:
            seconds = then / 1000 if then > 1000 * _YEAR_2001 else then
            return max(until(seconds) if seconds > _YEAR_2001 else seconds, 1)  # it may be rounded down
    return None


def _time(text: str) -> float | None:
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        with suppress(ValueError, OverflowError):
            moment = parse(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
