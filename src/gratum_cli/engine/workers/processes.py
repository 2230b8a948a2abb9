"""Two ways to start a worker. Its `stdin` takes requests, and its `stdout` gives replies."""

import gc
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

from gratum_cli.engine.inputs import widen
from gratum_cli.engine.workers import worker


def spawned() -> Any:
    import subprocess

    command = [sys.executable, "-P", "-m", worker.__name__]
    process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    widen(process.stdout.fileno())
    return process


class Forked:
    """A copy of this process, which has nothing left to import."""

    def __init__(self) -> None:
        (requests, asking), (hearing, replies) = os.pipe(), os.pipe()
        widen(replies)
        # A signal must not reach the copy while it still has the step's handlers, which would clean up.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            self._pid = os.fork()
            if not self._pid:
                _serve(requests, replies, mask)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.close(requests)
        os.close(replies)
        self.stdin, self.stdout = open(asking, "wb"), open(hearing, "rb")  # noqa: SIM115
        self._status: int | None = None
        self._waiting = threading.Lock()

    def kill(self) -> None:
        if self._status is None:
            with suppress(ProcessLookupError):  # another thread has just waited for it
                os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> int:
        with self._waiting:
            if self._status is None:
                self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return self._status


def _serve(requests: int, replies: int, mask: Any) -> None:
    try:
        gc.freeze()  # the step's objects stay as they are, and none of them closes a file
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        # It must hold none of the step's pipes and locks, or their other ends would wait for it.
        # Their numbers stay taken, since the step's objects still name them.
        ends = os.pipe()
        for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {requests, replies}:
            os.dup2(ends[0], descriptor)
        worker.serve(open(requests, "rb"), open(replies, "wb"))  # noqa: SIM115
    finally:
        os._exit(0)
