"""Room on disk for what must wait until the last row has come."""

import pickle
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from io import SEEK_END
from typing import Any, Self, TypeVar

from gratum_cli.errors import Failure

Item = TypeVar("Item")
_MEMORY_BYTES = 2**22


class Spool:
    """Items in memory, and past a few megabytes in a private file that has no name and so is never left."""

    def __init__(self) -> None:
        from tempfile import SpooledTemporaryFile

        self._file = SpooledTemporaryFile(_MEMORY_BYTES, prefix="gratum-")  # noqa: SIM115
        self._starts: list[int] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with suppress(OSError):  # on a full disk it tries the last write again
            self._file.close()

    def put(self, item: Any) -> int:
        """Keep an item, and return its index."""
        try:
            self._starts.append(self._file.seek(0, SEEK_END))
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            raise Failure(
                f"cannot write a temporary file: {error.strerror}. Set TMPDIR to a folder with more room."
            ) from error
        return len(self._starts) - 1

    def store(self, items: Iterable[Item]) -> Iterator[Item]:
        """Keep the items now, and read them back one at a time as the result is iterated."""
        return map(self.__getitem__, list(map(self.put, items)))

    def __getitem__(self, index: int) -> Any:
        self._file.seek(self._starts[index])
        return pickle.load(self._file)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self._starts)))


@contextmanager
def spooled(items: Generator[Item, None, None]) -> Iterator[Iterator[Item]]:
    """The same items, once all have come."""
    with Spool() as spool, closing(items):
        yield spool.store(items)
