"""Ctrl-C and its like: an exception in the main thread, but never in the middle of a commit."""

import signal as os_signals
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gratum_cli.errors import Abandoned, Interrupted


class Signals:
    def __init__(self) -> None:
        self.interrupted = False
        self._shielded = False
        self._postponed: Interrupted | None = None
        self._is_called = False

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

    @contextmanager
    def waking(self) -> Iterator[Callable[[], None]]:
        """Gives a function with which a helper thread that has failed ends this thread's wait for input.

        The wait raises Abandoned. That takes the main thread and POSIX; elsewhere the wait goes on.
        """
        main = threading.main_thread()
        if threading.current_thread() is not main or not hasattr(os_signals, "pthread_kill"):
            yield lambda: None
            return

        def wake() -> None:
            self._is_called = True
            os_signals.pthread_kill(main.ident or 0, os_signals.SIGURG)

        def abandon(*_: object) -> None:
            if self._is_called and not self._shielded:
                self._is_called = False
                raise Abandoned

        before = os_signals.signal(os_signals.SIGURG, abandon)  # by default ignored, so harmless if late
        try:
            yield wake
        finally:
            os_signals.signal(os_signals.SIGURG, before)

    def cancel_waking(self) -> None:
        self._is_called = False

    def ignore(self) -> None:
        """From here on the step only ends, which a signal must not cut short."""
        self._shielded, self._postponed = True, None

    def _deliver(self) -> None:
        if self._postponed and not self._shielded:
            interruption, self._postponed = self._postponed, None
            raise interruption
