"""The far side of a pool: a process of gratum's own, or a Dask worker."""

import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NoReturn

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.secrets import redact
from gratum_cli.engine.session import Session
from gratum_cli.engine.step import Step
from gratum_cli.engine.workers.task import Result, Task
from gratum_cli.errors import Failure, UsageError, as_failure

_prepared = threading.local()


class _NoStreams:
    def input(self) -> NoReturn:
        raise UsageError("a worker has no stdin.")

    def rows(self, ctx: Any) -> NoReturn:
        self.input()

    def output(self, json_lines: bool = False) -> NoReturn:
        raise UsageError("a worker has no stdout.")

    def say(self, text: str) -> None:
        print(redact(text), file=sys.stderr, flush=True)


def _results(job: str, task: Task, batch: Batch) -> Iterator[Result | Failure]:
    try:
        steps: dict[str, Step] = vars(_prepared).setdefault("steps", {})
        if job not in steps:
            steps[job] = task.prepare()
        yield from task.perform(steps[job], batch, Session(_NoStreams()))
    except Exception as error:
        failure = as_failure(error)
        failure.args = (redact(str(failure)),)  # only this process knows its secrets
        yield failure


def perform_on_cluster(job: str, message: bytes) -> bytes:
    results = list(_results(job, *pickle.loads(message)))
    return pickle.dumps(results[-1] if isinstance(results[-1], Failure) else results)


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the step, which then ends its workers
    gc.set_threshold(200_000, 50, 100)
    requests, replies = sys.stdin.buffer, open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(2, 1)
    with suppress(EOFError, OSError, pickle.UnpicklingError), replies:
        task = pickle.load(requests)
        while True:
            for result in _results("", task, pickle.load(requests)):
                pickle.dump(result, replies)
                replies.flush()


if __name__ == "__main__":
    serve()
