"""What every destination gives for writing."""

from abc import abstractmethod
from typing import BinaryIO

from gratum_cli.engine import Staged

PARTIAL = ".gratum-partial"  # ends the name of a file that is still being written


class Output(Staged):
    stream: BinaryIO
    replaces_data: bool  # something that is not empty is there now
    partial: str | None = None  # the path that `stream` writes to, if it is on this machine
    one_of_many = False  # so it should keep no file open between `finish` and `commit`

    @abstractmethod
    def finish(self) -> int:
        """Do all that may fail before the commit, and return the number of bytes."""


class Streamed(Output):
    """It is written as it comes, so nothing can be taken back."""

    replaces_data = False

    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream

    def finish(self) -> int:
        return 0

    def commit(self) -> None:
        pass

    def discard(self) -> None:
        pass
