"""A file that may grow while it is read, but not shrink or be rewritten."""

import io
import os
import time
from typing import Any

from gratum_cli.errors import Failure

_SAMPLES = 8
_SAMPLE_BYTES = 1024
_SETTLE_SECONDS = 0.05


class SteadyFile(io.FileIO):
    """Each read looks at the file's size and time. Samples of its bytes tell growing from rewriting."""

    def __init__(self, descriptor: int, name: str) -> None:
        super().__init__(descriptor, closefd=False)
        self._name = name
        self._size, self._time = self._status()
        self._samples = self._sample(self._size)

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer)
        self.check()
        return count or 0

    def readall(self) -> bytes:
        data = super().readall()
        self.check()
        return data

    def check(self) -> None:
        size, modified = self._status()
        if (size, modified) == (self._size, self._time) or not (size or self._size):  # as in /proc
            return
        if size == self._size:  # an append sets the time before the size
            time.sleep(_SETTLE_SECONDS)
            size, modified = self._status()
        if size <= self._size or self._sample(self._size) != self._samples:
            change = "cut" if size < self._size else "rewritten"
            raise Failure(f"{self._name} was {change} while it was read, so rows may be missing or mixed.")
        self._size, self._time, self._samples = size, modified, self._sample(size)

    def _status(self) -> tuple[int, int]:
        status = os.fstat(self.fileno())
        return status.st_size, status.st_mtime_ns

    def _sample(self, size: int) -> list[bytes]:
        """Pieces from the start to the end of the first `size` bytes."""
        if not size:
            return []
        length, position, samples = min(size, _SAMPLE_BYTES), self.tell(), []
        for start in sorted({(size - length) * at // _SAMPLES for at in range(_SAMPLES + 1)}):
            self.seek(start)
            samples.append(self.read(length))
        self.seek(position)
        return samples
