"""Where tasks are performed. Each of `size` threads calls a pool's `perform`, and waits for it."""

import pickle
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Protocol

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.session import Session
from gratum_cli.engine.workers import worker
from gratum_cli.engine.workers.task import Report, Result, Task
from gratum_cli.errors import Failure, import_extra

CLUSTER_PATIENCE_SECONDS = 30


class Pool(Protocol):
    size: int

    def perform(self, batch: Batch) -> Iterator[Result]: ...

    def close(self) -> None:
        """Stop at once, whatever is still under way."""


class Threads:
    """For work that waits."""

    def __init__(self, task: Task, size: int, session: Session) -> None:
        self.size, self._task, self._session, self._step = size, task, session, task.prepare()

    def perform(self, batch: Batch) -> Iterator[Result]:
        return self._task.perform(self._step, batch, self._session)

    def close(self) -> None:
        pass


class Processes:
    """For work that computes. Each has pipes of its own, so its death is seen as their end."""

    def __init__(self, task: Task, size: int) -> None:
        self.size = size
        command = [sys.executable, "-P", "-m", worker.__name__]
        self._all: list[Any] = [
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(size)
        ]
        self._idle, self._task, self._own = list(self._all), task, threading.local()

    def perform(self, batch: Batch) -> Iterator[Result]:
        first = not hasattr(self._own, "process")
        process = self._own.process = self._idle.pop() if first else self._own.process
        result = None
        try:
            for message in (self._task, batch) if first else (batch,):
                pickle.dump(message, process.stdin)
            process.stdin.flush()
            while not isinstance(result, Report):
                if isinstance(result := pickle.load(process.stdout), Failure):
                    raise result
                yield result
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise Failure(f"a worker died, with status {process.wait()}.") from error

    def close(self) -> None:
        for process in self._all:
            with suppress(OSError):
                process.stdin.close()
        for process in self._all:
            try:  # an idle one leaves by itself, and closes the files that a user's code has open
                process.wait(timeout=0.5)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


class Cluster:
    """A Dask scheduler's workers. It gives the tasks of one that dies to another."""

    def __init__(self, task: Task, size: int | None, address: str) -> None:
        self._task, self._address, self._id = task, address, uuid.uuid4().hex
        distributed = import_extra("distributed", "cluster")
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise Failure(f"there is no Dask scheduler at {address}.") from error
        self.size = size or 2 * max(1, sum(self._client.nthreads().values()))

    def perform(self, batch: Batch) -> Iterator[Result]:
        # As bytes, which Dask passes on without looking for tasks of its own inside.
        message = pickle.dumps((self._task, batch))
        future = self._client.submit(worker.perform_on_cluster, self._id, message, pure=False)
        try:
            results = pickle.loads(self._wait(future))
        except Failure:
            raise
        except BaseException as error:
            raise Failure(
                f"the cluster at {self._address} failed: {str(error).partition('. ')[0]}."
            ) from error
        if isinstance(results, Failure):
            raise results
        yield from results

    def _wait(self, future: Any) -> Any:
        manned = time.monotonic()
        while time.monotonic() - manned < CLUSTER_PATIENCE_SECONDS:
            with suppress(TimeoutError):
                return future.result(timeout=2)
            if self._client.status == "running" and self._client.nthreads():
                manned = time.monotonic()
        raise Failure(f"the cluster at {self._address} has had no worker for {CLUSTER_PATIENCE_SECONDS} s.")

    def close(self) -> None:
        self._client.close()
