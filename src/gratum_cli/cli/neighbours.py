"""The other processes of a shell pipe on a terminal, which take turns to write there.

A step that has ended lets go of its pipes, so that the others can finish. It then waits until the rows are
on the screen and the steps above it have given their summaries. Only Linux shows all this, in /proc.
"""

import os
import select
import signal
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from time import monotonic, sleep

from gratum_cli import ending

_PATIENCE_SECONDS = 1.0  # how long an error waits, or a step for one above that has not ended yet
_POLL_SECONDS = 0.01


class Neighbours:
    def __init__(self) -> None:
        """To be made before any row moves, while the whole pipe is still running."""
        self._siblings = _siblings() if sys.platform == "linux" else []
        self._pipes = {at: _target(os.getpid(), at) for at in (0, 1) if ending.carries_bits(at)}
        below = self._chain(1, 0)
        self._below = below if below and _target(below[-1], 1) == _target(os.getpid(), 2) else []

    @property
    def lends_screen(self) -> bool:
        """Whether the pipe ends on the terminal in another program, which may write there at any time."""
        return bool(self._below) and _status(self._below[-1])[0] != _status(os.getpid())[0]

    def await_turn(self, is_interrupted: Callable[[], bool], is_urgent: bool) -> None:
        if not self._siblings or is_interrupted():
            return
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # a pager outlives Ctrl-C

        def wait(is_over: Callable[[], bool], seconds: float) -> None:
            deadline = monotonic() + seconds
            while not (is_over() or is_interrupted() or monotonic() > deadline):
                sleep(_POLL_SECONDS)

        above = self._chain(0, 1)
        self._let_go()
        if self._below and not _has_writers(1):  # else the reader would wait for this process in turn
            patience = _PATIENCE_SECONDS if is_urgent else float("inf")
            wait(lambda: all(_has_let_go(pid) or not _runs(pid) for pid in self._below), patience)
        # A program in between may have ended, and so have cut the chain.
        above += [
            pid for pid in self._siblings if pid < os.getpid() and pid not in above and _has_let_go(pid)
        ]
        if ending.is_pipe(0):
            wait(lambda: not any(map(_runs, above)), _PATIENCE_SECONDS * (1 + len(above) / 4))

    def _let_go(self) -> None:
        """Stop being a reader or writer. With O_PATH, /proc still shows which pipes these were."""
        for descriptor in map(int, os.listdir("/proc/self/fd")):  # which has copies of them too
            if descriptor in self._pipes or _target(os.getpid(), descriptor) in self._pipes.values():
                with suppress(OSError):
                    path = os.open(f"/proc/self/fd/{descriptor}", os.O_PATH)
                    os.dup2(path, descriptor)
                    os.close(path)

    def _chain(self, near: int, far: int) -> list[int]:
        """Those that pipes lead to from the descriptor `near`, up to a pipe that the shell uses itself."""
        by_pipe = {_target(pid, far): pid for pid in self._siblings}
        with suppress(OSError):
            for descriptor in os.listdir(f"/proc/{os.getppid()}/fd"):
                by_pipe.pop(_target(os.getppid(), int(descriptor)), None)
        chain = [os.getpid()]
        while (pipe := _target(chain[-1], near)).startswith("pipe:") and pipe in by_pipe:
            chain.append(by_pipe.pop(pipe))
        return chain[1:]


def _siblings() -> list[int]:
    found, group = [], os.getpgrp()
    for pid in map(int, filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ())):
        with suppress(OSError):
            if pid != os.getpid() and os.getpgid(pid) == group and _status(pid)[2] == os.getppid():
                found.append(pid)
    return found


def _status(pid: int) -> tuple[bytes, bytes, int]:
    """Its name, its state and its parent."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            name, _, rest = file.read().partition(b"(")[2].rpartition(b")")
    except OSError:
        return b"", b"Z", 0
    state, parent, *_ = rest.split()
    return name, state, int(parent)


def _runs(pid: int) -> bool:
    return _status(pid)[1] != b"Z"


def _target(pid: int, descriptor: int) -> str:
    try:
        return os.readlink(f"/proc/{pid}/fd/{descriptor}")
    except OSError:
        return ""


def _has_let_go(pid: int) -> bool:
    with suppress(OSError):
        modes = (os.lstat(f"/proc/{pid}/fd/{descriptor}").st_mode for descriptor in (0, 1))
        return not all(map(stat.S_IMODE, modes))
    return False


def _has_writers(descriptor: int) -> bool:
    if not ending.is_pipe(descriptor):  # stdout is the null device once its reader has gone
        return False
    try:
        reader = os.open(f"/proc/self/fd/{descriptor}", os.O_RDONLY)
    except OSError:
        return True
    watch = select.poll()
    watch.register(reader, select.POLLHUP)
    hung_up = watch.poll(0)
    os.close(reader)
    return not hung_up
