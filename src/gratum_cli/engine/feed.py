"""Steps pull their input; a Feed lets one push batches to a pipeline instead."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from math import inf
from queue import Full, Queue
from time import monotonic

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.step import Context, Step
from gratum_cli.errors import Abandoned


class Feed:
    """Runs `consume` in a thread. Leaving the `with` block ends its input, or abandons it after an error."""

    def __init__(
        self, consume: Callable[[Iterator[Batch]], Iterable[object]], steps: Sequence[Step], ctx: Context
    ) -> None:
        self._steps, self._ctx = steps, ctx
        self._queue: Queue[Batch | BaseException | None] = Queue(maxsize=2)
        self._error: BaseException | None = None
        self._finished = False
        self._ready = threading.Event()
        self._thread = threading.Thread(target=self._work, args=(consume,), daemon=True)

    def __enter__(self) -> "Feed":
        self._thread.start()
        self._ready.wait()  # so that a target that cannot be written fails before any row moves
        self._raise()
        return self

    def put(self, batch: Batch) -> None:
        self._offer(batch)
        self._raise()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # After a signal it gets little time, unless it has something to commit. The session cleans up.
        keeps = self._ctx.outputs.salvages or any(step.settings.keep_partial for step in self._steps)
        seconds = 1.0 if self._ctx.outputs.signals.interrupted and not keeps else None
        self._offer(None if error is None else Abandoned(), seconds)
        self._thread.join(seconds)
        if error is None:
            self._raise()

    def _offer(self, item: Batch | BaseException | None, seconds: float | None = None) -> None:
        deadline = monotonic() + (seconds or inf)
        while not self._finished and monotonic() < deadline:  # the pipeline may stop early
            with suppress(Full):
                self._queue.put(item, timeout=0.05)
                break

    def _work(self, consume: Callable[[Iterator[Batch]], Iterable[object]]) -> None:
        try:
            deque(consume(self._batches()), maxlen=0)
        except BaseException as error:
            self._error = error
        finally:
            self._finished = True
            self._ready.set()

    def _batches(self) -> Iterator[Batch]:
        self._ready.set()
        while (item := self._queue.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            yield item

    def _raise(self) -> None:
        if self._error:
            raise self._error
