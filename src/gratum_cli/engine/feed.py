"""Steps pull their input; a Feed lets one push batches to a pipeline instead."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from queue import Full, Queue

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.errors import Abandoned


class Feed:
    """Runs `consume` in a thread. Leaving the `with` block ends its input, or abandons it after an error."""

    def __init__(self, consume: Callable[[Iterator[Batch]], Iterable[Batch]]) -> None:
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
        self._offer(None if error is None else Abandoned())
        self._thread.join()
        if error is None:
            self._raise()

    def _offer(self, item: Batch | BaseException | None) -> None:
        while not self._finished:  # the pipeline may stop early
            with suppress(Full):
                self._queue.put(item, timeout=0.05)
                break

    def _work(self, consume: Callable[[Iterator[Batch]], Iterable[Batch]]) -> None:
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
