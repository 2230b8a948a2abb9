"""Input from a pipe, which ends well only if its writer did."""

import io
import os
import stat
import sys
from typing import Any, BinaryIO, cast

from gratum_cli import ending
from gratum_cli.engine import Inputs, widen
from gratum_cli.locations.steady import SteadyFile


class _Pipe(io.RawIOBase):
    def __init__(self, descriptor: int, inputs: Inputs) -> None:
        self._file, self._inputs = io.FileIO(descriptor, closefd=False), inputs
        self._ended = False
        inputs.add_pipe(self._waits)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(buffer) or 0
        if not count:
            self._ended = True
            self._inputs.upstream_ended(ending.received(self._file.fileno(), at_end=True))
        return count

    def _waits(self) -> bool:
        """Whether there is nothing to read just now. Windows cannot tell, and says yes."""
        import select

        return not (self._ended or self.closed) and (
            sys.platform == "win32" or not select.select([self._file], [], [], 0)[0]
        )

    def check_ending(self) -> None:
        if not self._ended:
            self._inputs.upstream_ended(ending.received(self._file.fileno(), at_end=False))


def checked(file: BinaryIO, name: str, inputs: Inputs) -> BinaryIO:
    """The same input. A pipe's end takes on its writer's ending, and a file must not change meanwhile."""
    try:
        descriptor = file.fileno()
    except OSError:
        return file
    status = os.fstat(descriptor)
    if stat.S_ISREG(status.st_mode):
        inputs.add((status.st_dev, status.st_ino))
        return io.BufferedReader(SteadyFile(descriptor, name))
    if not ending.is_pipe(descriptor):
        return file
    widen(descriptor)
    return cast(BinaryIO, io.BufferedReader(_Pipe(descriptor, inputs)))


def is_pipe(file: BinaryIO) -> bool:
    return isinstance(getattr(file, "raw", None), _Pipe)


def check_ending(file: BinaryIO) -> None:
    """For a reader that stops early: take on the ending as far as it is known."""
    if isinstance(pipe := getattr(file, "raw", None), _Pipe):
        pipe.check_ending()
