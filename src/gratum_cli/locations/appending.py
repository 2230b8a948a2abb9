"""A file that the steps of a pipe append to at the same time."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import BinaryIO

_FAR_BYTE = 2**31 - 2  # Windows keeps readers from a locked byte, so lock one that they do not reach


class SharedFile:
    def __init__(self, path: str) -> None:
        self._file = io.FileIO(path, "ab")
        self._is_regular = os.path.isfile(path)  # /dev/stderr takes no lock on some systems

    def append(self, lines: bytes) -> None:
        """Under a lock, since Windows and NFS can mix the appends of two processes."""
        with _locked(self._file.fileno()) if self._is_regular else nullcontext():
            write_whole(self._file, lines)

    def close(self) -> None:
        self._file.close()


def write_whole(file: BinaryIO, data: bytes) -> None:
    """An unbuffered file, as stdout is under PYTHONUNBUFFERED, may take only a part and raise nothing."""
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]


@contextmanager
def _locked(descriptor: int) -> Iterator[None]:
    def lock(on: bool) -> None:
        if sys.platform == "win32":
            import msvcrt

            os.lseek(descriptor, _FAR_BYTE, os.SEEK_SET)
            msvcrt.locking(descriptor, msvcrt.LK_LOCK if on else msvcrt.LK_UNLCK, 1)
        else:
            import fcntl

            fcntl.lockf(descriptor, fcntl.LOCK_EX if on else fcntl.LOCK_UN)

    lock(on=True)
    try:
        yield
    finally:
        lock(on=False)
