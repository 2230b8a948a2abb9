"""--rate: requests that keep their distance."""

import re
import threading
from collections.abc import Callable
from time import monotonic

from gratum_cli.errors import UsageError

_UNITS = {"s|sec|second": 1, "m|min|minute": 60, "h|hour": 3600, "d|day": 86400}


def parse_rate(text: str) -> float:
    """The seconds from one request to the next."""
    for unit, seconds in _UNITS.items():
        rate = re.fullmatch(rf"([0-9]*\.?[0-9]+) */ *([1-9][0-9]*)? *(?:{unit})s?", text.strip())
        if rate and float(rate[1]) and not text.strip().endswith("ms"):
            return seconds * int(rate[2] or 1) / float(rate[1])
    raise UsageError(f"--rate takes requests per time, such as 5/s, 100/min, 1000/h or 30/10s, not {text!r}.")


class Pace:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._next = seconds, monotonic()
        self._lock = threading.Lock()

    def wait(self, sleep: Callable[[float], object]) -> None:
        """Time that went unused is not saved up, so there is never a burst."""
        with self._lock:
            if (early := self._next - monotonic()) > 0:
                sleep(early)
            self._next = monotonic() + self._seconds
