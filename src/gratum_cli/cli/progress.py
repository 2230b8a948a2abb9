"""A line of progress on a terminal, drawn by the step at the head of the pipe."""

import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import perf_counter

from gratum_cli.cli.summary import duration, steps_of
from gratum_cli.engine.tally import Tally

_DELAY_SECONDS = 1.0
_REDRAW_SECONDS = 0.2


@contextmanager
def progress(tally: Tally) -> Iterator[None]:
    done = threading.Event()
    drawer = threading.Thread(target=_draw, args=(tally, done), daemon=True)
    drawer.start()
    try:
        yield
    finally:
        done.set()
        drawer.join()


def _draw(tally: Tally, done: threading.Event) -> None:
    start = perf_counter()
    if done.wait(_DELAY_SECONDS):
        return
    while not done.is_set():
        head, seconds = steps_of(tally)[0], perf_counter() - start
        rate = f"{head.read / seconds:,.0f}/s"
        line = f"... {head.step.settings.command}: {head.read:,} rows, {rate}, {duration(seconds)}"
        _write(line[: shutil.get_terminal_size().columns - 1])
        done.wait(_REDRAW_SECONDS)
    _write("")


def _is_free() -> bool:
    """Not while a pager reads keys from the terminal, nor in a background job."""
    if sys.platform == "win32":
        return True
    import termios

    with suppress(OSError):  # it may not be the terminal that controls this process
        if os.tcgetpgrp(2) != os.getpgrp():
            return False
    with suppress(termios.error):
        return bool(termios.tcgetattr(2)[3] & termios.ICANON)
    return False


def _write(line: str) -> None:
    if not _is_free():
        return
    # The cursor goes back to the margin, so that whatever comes next writes over the line.
    sys.stderr.write(f"\r\x1b[K{line}\r")
    sys.stderr.flush()
