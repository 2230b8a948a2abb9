"""The one way in which a step and its threads hand each other batches, results and errors."""

from collections.abc import Callable, Iterator
from queue import SimpleQueue
from threading import Semaphore, Thread
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")


class _End(NamedTuple):
    error: BaseException | None


class Channel(Generic[Item]):
    """A queue that the sender can end, perhaps with an error, and the receiver can close."""

    def __init__(self, size: int) -> None:
        self._queue: SimpleQueue[Item | _End] = SimpleQueue()
        self._room, self.closed = Semaphore(size), False

    def put(self, item: Item) -> bool:
        """Wait for room. False if the receiver has left."""
        while not self.closed:
            if self._room.acquire(timeout=0.05):
                self._queue.put(item)
                return True
        return False

    def end(self, error: BaseException | None = None) -> None:
        self._queue.put(_End(error))

    def end_after(self, work: Callable[[], object]) -> None:
        """Do the work, and end with its error if it has one."""
        try:
            work()
        except BaseException as error:
            self.end(error)
        else:
            self.end()

    def get(self) -> Item | None:
        """Wait for an item. From the end on, give None or raise the error."""
        if not isinstance(item := self._queue.get(), _End):
            self._room.release()
            return item
        self._queue.put(item)
        if item.error:
            raise item.error
        return None

    def __iter__(self) -> Iterator[Item]:
        while (item := self.get()) is not None:
            yield item

    def close(self) -> None:
        self.closed = True


def in_thread(work: Callable[..., object], *arguments: object) -> Thread:
    """A daemon thread, unlike an executor's, does not keep a failed step waiting for a slow request."""
    thread = Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
