"""A transaction that waits for its commit, but gives way when this process needs its database again."""

import threading
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager

_lock = threading.RLock()
_connections: Counter[Hashable] = Counter()  # by the database's identity
_held: dict[Hashable, ExitStack] = {}  # closing one rolls it back


@contextmanager
def right_of_way(identity: Hashable) -> Iterator[None]:
    """For the life of each connection."""
    with _lock:
        if held := _held.pop(identity, None):
            held.close()
        _connections[identity] += 1
    try:
        yield
    finally:
        with _lock:
            _connections[identity] -= 1


def hold(identity: Hashable, transaction: ExitStack) -> None:
    with _lock:
        if _connections[identity] > 1:  # another thread may be waiting for its locks
            transaction.close()
        else:
            _held[identity] = transaction


def reclaim(identity: Hashable, transaction: ExitStack) -> bool:
    """Whether it is still open. If so, it no longer gives way."""
    with _lock:
        return _held.get(identity) is transaction and bool(_held.pop(identity))
