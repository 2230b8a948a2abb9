"""What every destination gives for writing."""

from abc import abstractmethod
from typing import BinaryIO

from gratum_cli.engine import Staged


class Output(Staged):
    stream: BinaryIO
    replaces_data: bool  # something that is not empty is there now

    @abstractmethod
    def finish(self) -> int:
        """Do all that may fail before the commit, and return the number of bytes."""
