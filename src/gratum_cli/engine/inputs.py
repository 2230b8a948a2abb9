"""What a process reads, and what it knows of the steps that write it."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import BinaryIO

from gratum_cli import ending
from gratum_cli.errors import UpstreamFailure

PIPE_BYTES = 2**20


def widen(descriptor: int) -> None:
    """A larger pipe means larger batches, and fewer switches between the steps."""
    with suppress(ImportError, AttributeError, OSError):  # only Linux can
        import fcntl

        fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, PIPE_BYTES)


class Inputs:
    def __init__(self, stdin: Callable[[], BinaryIO]) -> None:
        self.stdin = stdin
        self.identities: set[Hashable] = set()
        self.in_shell_pipe = False  # so it knows neither all the inputs nor how the steps below end
        self.upstream_faulty = False
        self.set_aside: list[str] = []  # the folders into which running steps move files
        self.listed: dict[str, object] = {}  # meanwhile, the size and time that each file was listed with
        self._pipes: list[Callable[[], bool]] = []

    def add(self, identity: Hashable) -> None:
        """Name a file or database, so that no output replaces it before every step has ended ok."""
        self.identities.add(identity)

    def add_pipe(self, is_empty: Callable[[], bool]) -> None:
        self.in_shell_pipe = True
        self._pipes.append(is_empty)

    def would_wait(self) -> bool:
        """Whether some pipe has nothing to read just now, as on a live stream."""
        return any(is_empty() for is_empty in self._pipes)

    def upstream_ended(self, how: int) -> None:
        """Take on the ending of a step in another process."""
        if how == ending.BROKEN:
            raise UpstreamFailure
        if how == ending.FAULTY:
            self.upstream_faulty = True
            ending.mark(ending.FAULTY)
