"""Where tasks are performed. Each of `size` threads calls a pool's `perform`, and waits for it."""

import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

from gratum_cli.engine.channel import Channel, in_thread
from gratum_cli.engine.session import Session
from gratum_cli.engine.workers import worker
from gratum_cli.engine.workers.processes import Forked, spawned
from gratum_cli.engine.workers.worker import Task
from gratum_cli.errors import Failure, import_extra

CLUSTER_PATIENCE_SECONDS = 30
_RESULTS_AHEAD = 4  # of one piece of work

Results = Channel[Any]


class Pool(Protocol):
    size: int

    def perform(self, work: Any) -> Iterator[Any]: ...

    def close(self) -> None:
        """Stop at once, whatever is still under way."""


class Dispatcher:
    """Gives each piece of work to the first of a pool's workers that is free."""

    def __init__(self, pool: Pool, ahead: int) -> None:
        self.size, self._pool = pool.size, pool
        self._queue = Channel[tuple[Any, Results]](ahead + 1)
        self._threads = [in_thread(self._serve) for _ in range(pool.size)]

    def submit(self, work: Any) -> Results:
        results = Results(_RESULTS_AHEAD)
        self._queue.put((work, results))
        return results

    def _serve(self) -> None:
        for work, results in self._queue:
            if not (results.closed or self._queue.closed):
                results.end_after(partial(self._perform, work, results))

    def _perform(self, work: Any, results: Results) -> None:
        for result in self._pool.perform(work):
            if not results.put(result):
                break

    def close(self) -> None:
        self._queue.close()
        self._queue.end()
        self._pool.close()
        for thread in self._threads:  # so that the next pool may fork. One that waits for a server is left.
            thread.join(0.001)


class Threads:
    """For work that waits."""

    def __init__(self, task: Task, size: int, session: Session) -> None:
        self.size, self._task, self._session, self._step = size, task, session, task.prepare()

    def perform(self, work: Any) -> Iterator[Any]:
        return self._task.perform(self._step, work, self._session)

    def close(self) -> None:
        pass


class Processes:
    """For work that computes. Each has pipes of its own, so its death is seen as their end."""

    def __init__(self, task: Task, size: int, may_fork: bool = False) -> None:
        """`may_fork`: the task has no effects, so it may start from a copy of this process and be killed."""
        self.size, self._is_harmless = size, may_fork
        # A lock that another thread holds would stay locked in the copy. macOS's own libraries have threads.
        forks = may_fork and sys.platform == "linux" and threading.active_count() == 1
        self._all: list[Any] = [Forked() if forks else spawned() for _ in range(size)]
        self._idle, self._task, self._own = list(self._all), task, threading.local()

    def perform(self, work: Any) -> Iterator[Any]:
        first = not hasattr(self._own, "process")
        process = self._own.process = self._idle.pop() if first else self._own.process
        try:
            for message in (self._task, work) if first else (work,):
                pickle.dump(message, process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            while (result := pickle.load(process.stdout)) is not None:
                if isinstance(result, Failure):
                    raise result
                yield result
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise Failure(f"a worker died, with status {process.wait()}.") from error

    def close(self) -> None:
        for process in self._all:
            if self._is_harmless:
                process.kill()
            with suppress(OSError):
                process.stdin.close()
        # An idle one leaves by itself, and closes the files that a user's code has open.
        deadline = time.monotonic() + (0 if self._is_harmless else 0.5 * self.size)
        for process in self._all:
            while time.monotonic() < deadline and process.poll() is None:
                time.sleep(0.005)
            process.kill()
            process.wait()


def connect(address: str) -> Any:
    distributed = import_extra("distributed", "cluster")
    try:
        return distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Failure(f"there is no Dask scheduler at {address}.") from error


class Cluster:
    """A Dask scheduler's workers. It gives the tasks of one that dies to another."""

    def __init__(self, task: Task, size: int | None, address: str) -> None:
        self._task, self._address, self._id = task, address, os.urandom(16).hex()
        self._client = connect(address)
        self.size = size or 2 * max(1, sum(self._client.nthreads().values()))

    def perform(self, work: Any) -> Iterator[Any]:
        # As bytes, which Dask passes on without looking for tasks of its own inside.
        message = pickle.dumps((self._task, work))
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
