"""Room for rows that can be written only once the last has come."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from io import SEEK_END
from typing import Any, Self, TypeVar

from msgspec import msgpack

from gratum_cli.errors import Failure

Item = TypeVar("Item")
_MEMORY_BYTES = 2**22


class Spool:
    """Items in memory, and past a few megabytes in a private temporary file that has no name."""

    def __init__(self) -> None:
        from tempfile import SpooledTemporaryFile

        self._file = SpooledTemporaryFile(_MEMORY_BYTES, prefix="gratum-")  # noqa: SIM115
        self._places: list[tuple[int, int]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # on a full disk it tries the last write again
            self._file.close()

    def put(self, item: Any) -> int:
        """Keep text, bytes, numbers and lists of them, and return the item's index."""
        data = msgpack.encode(item)
        try:
            self._places.append((self._file.seek(0, SEEK_END), len(data)))
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise Failure(
                f"cannot write a temporary file: {error.strerror}. Set TMPDIR to a folder with room."
            ) from error
        return len(self._places) - 1

    def __getitem__(self, index: int) -> Any:
        start, size = self._places[index]
        self._file.seek(start)
        return msgpack.decode(self._file.read(size))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self._places)))


@contextmanager
def spooled(items: Generator[Item, None, None]) -> Iterator[Iterator[Item]]:
    """The same items, once all have come."""
    with Spool() as spool, closing(items):
        for item in items:
            spool.put(item)
        yield iter(spool)
