"""Ctrl-C and its like: an exception in the main thread, but never in the middle of a commit."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from gratum_cli.errors import Interrupted


class Signals:
    def __init__(self) -> None:
        self.interrupted = False
        self._shielded = False
        self._postponed: Interrupted | None = None

    def interrupt(self, signal: int, _frame: object = None) -> None:
        self.interrupted = True
        if not self._shielded:
            raise Interrupted(signal)
        self._postponed = Interrupted(signal)

    @contextmanager
    def shield(self, on: bool = True) -> Iterator[None]:
        """Hold signals back during work that must not be cut in half, or let them through again."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        before, self._shielded = self._shielded, on
        try:
            self._deliver()
            yield
        finally:
            self._shielded = before
        self._deliver()

    def ignore(self) -> None:
        """From here on the step only ends, which a signal must not cut short."""
        self._shielded, self._postponed = True, None

    def _deliver(self) -> None:
        if self._postponed and not self._shielded:
            interruption, self._postponed = self._postponed, None
            raise interruption
