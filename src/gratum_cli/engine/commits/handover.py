"""What the two ends of a shell pipe can find out about each other's commits. Only Linux lets them."""

import os
import select
from contextlib import suppress
from time import monotonic

from gratum_cli import ending

_COMMITTED = 1  # as the pipe's time of access, which lasts until it is read; its mode has no bit to spare
_PATIENCE_SECONDS = 3  # a gratum step has started by then, but a pager may never read


def give_committed() -> None:
    """Say that each row on stdout stands for work that is committed, however this process ends."""
    if ending.carries_bits(1):
        with suppress(OSError):  # another user's pipe
            os.utime(1, (_COMMITTED, _COMMITTED))


def takes_committed() -> bool:
    """Whether the writer of stdin has said so. Ask before reading."""
    if not ending.carries_bits(0):
        return False
    select.select([0], [], [])
    return os.fstat(0).st_atime == _COMMITTED


def feeds_gratum() -> bool:
    """Whether a gratum step reads stdout. It shows itself before it reads, so wait for that."""
    if not ending.carries_bits(1):
        return False
    import fcntl
    import termios

    reader_gone, end = select.poll(), monotonic() + _PATIENCE_SECONDS
    reader_gone.register(1, 0)
    while any(fcntl.ioctl(1, termios.FIONREAD, bytes(4))) and monotonic() < end:
        if ending.reader_wants_frames() or reader_gone.poll(5):
            break
    return ending.reader_wants_frames()
