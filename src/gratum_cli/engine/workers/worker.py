"""The far side of a pool: a process of gratum's own, or a Dask worker."""

import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, BinaryIO, NoReturn, Protocol

from gratum_cli.engine.secrets import redact
from gratum_cli.engine.session import Session
from gratum_cli.errors import Failure, UsageError, as_failure

_prepared = threading.local()


class Task(Protocol):
    """Enough to do a kind of work anywhere. It can be pickled."""

    def prepare(self) -> Any:
        """Called once in each worker. `perform` is given what it returns."""

    def perform(self, prepared: Any, work: Any, session: Session, /) -> Iterator[Any]: ...


class _NoStreams:
    def input(self) -> NoReturn:
        raise UsageError("a worker has no stdin.")

    def rows(self, ctx: Any) -> NoReturn:
        self.input()

    def output(self, json_lines: bool = False) -> NoReturn:
        raise UsageError("a worker has no stdout.")

    def look_above(self) -> bool:
        return False

    def say(self, text: str) -> None:
        print(redact(text), file=sys.stderr, flush=True)


def _results(job: str, task: Task, work: Any) -> Iterator[Any]:
    try:
        steps: dict[str, Any] = vars(_prepared).setdefault("steps", {})
        if job not in steps:
            steps[job] = task.prepare()
        yield from task.perform(steps[job], work, Session(_NoStreams()))
    except Exception as error:
        failure = as_failure(error)
        failure.args = (redact(str(failure)),)  # only this process knows its secrets
        yield failure


def perform_on_cluster(job: str, message: bytes) -> bytes:
    results = list(_results(job, *pickle.loads(message)))
    return pickle.dumps(results[-1] if isinstance(results[-1], Failure) else results)


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """Until the requests end, as they do when the step is killed. None ends the results of each."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the step, which then ends its workers
    with suppress(EOFError, OSError, pickle.UnpicklingError), replies:
        task = pickle.load(requests)
        while True:
            for result in chain(_results("", task, pickle.load(requests)), [None]):
                pickle.dump(result, replies, pickle.HIGHEST_PROTOCOL)
                replies.flush()


if __name__ == "__main__":
    gc.set_threshold(200_000, 50, 100)
    bytes(2**24)  # as gratum itself does, for the same reasons
    sys.setrecursionlimit(3000)
    _replies = open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(2, 1)
    serve(sys.stdin.buffer, _replies)
