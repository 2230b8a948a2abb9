"""Room on disk for what does not fit in memory."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

from gratum_cli.errors import Failure


class Spill:
    """Any number of sequences in one private file, which the system removes however the process ends."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._end = 0

    def store(self, items: Iterable[Any]) -> Iterator[Any]:
        """Write the items now, and read them back one at a time as the result is iterated."""
        start = self._end
        for item in items:
            self._write(item)
        return self._read(start, self._end)

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # what a full disk left in the buffer is of no use now
                self._file.close()

    def _write(self, item: Any) -> None:
        try:
            self._file = self._file or tempfile.TemporaryFile(prefix="gratum-")  # noqa: SIM115
            self._file.seek(self._end)
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
            self._end = self._file.tell()
        except OSError as error:
            raise Failure(
                f"cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from error

    def _read(self, position: int, end: int) -> Iterator[Any]:
        while self._file and position < end:
            self._file.seek(position)
            item = pickle.load(self._file)
            position = self._file.tell()
            yield item
