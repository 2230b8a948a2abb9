"""How a step tells the next one, across a pipe, the way it ended.

On Linux both ends of an anonymous pipe share an inode, so the writer sets mode bits that the reader
sees even after `kill -9`, and no byte enters the stream. Elsewhere, and under PowerShell, which copies
between pipes of its own, a failing step ends its JSON Lines with white space that other tools ignore.

This module loads before all others, so it imports next to nothing.
"""

import os
import stat
import sys

RUNNING, FAULTY, BROKEN, DOUBTFUL = stat.S_IXUSR, stat.S_IXGRP, stat.S_IXOTH, stat.S_IWOTH
INLINE = {FAULTY: b" \t \t\t  \t \t ", BROKEN: b" \t \t\t  \t\t\t "}

_pipe: int | None = None
_own_bits = 0


def is_pipe(descriptor: int) -> bool:
    try:
        return stat.S_ISFIFO(os.fstat(descriptor).st_mode)
    except OSError:
        return False


def carries_bits(descriptor: int) -> bool:
    """Whether this is an anonymous pipe on Linux. A named FIFO would keep the bits for ever."""
    if sys.platform != "linux" or not is_pipe(descriptor):
        return False
    ends = os.pipe()
    anonymous = os.fstat(ends[0]).st_dev == os.fstat(descriptor).st_dev
    for end in ends:
        os.close(end)
    return anonymous


def announce(descriptor: int) -> None:
    """Mark the output as unfinished until `conclude`."""
    global _pipe
    if os.environ.get("GRATUM_ENDING") != "inline" and carries_bits(descriptor):
        _pipe = os.dup(descriptor)  # stdout itself is pointed at the null device once its reader has gone
        mark(RUNNING)


def mark(bit: int, on: bool = True) -> None:
    """Set a bit, or clear it if this process set it: several steps may share one pipe."""
    global _pipe, _own_bits
    if _pipe is None:
        return
    mode = stat.S_IMODE(os.fstat(_pipe).st_mode)
    change = bit & ~mode if on else bit & _own_bits
    if change:
        try:
            os.fchmod(_pipe, mode ^ change)
            _own_bits ^= change
        except OSError:  # another user's pipe, as under sudo
            _pipe = None


def conclude(ending: int) -> bytes:
    """Record the ending (0 is ok), and return what to append where bits cannot carry it."""
    mark(ending)
    mark(RUNNING | DOUBTFUL, on=False)
    inline = _pipe is None or "PSModulePath" in os.environ
    return INLINE[ending] if ending and inline else b""


def received(descriptor: int, at_end: bool) -> int:
    """The ending of whatever writes to this input, as far as it is known."""
    mode = os.fstat(descriptor).st_mode if carries_bits(descriptor) else 0
    if mode & (BROKEN | DOUBTFUL) or (at_end and mode & RUNNING):
        return BROKEN
    return mode & FAULTY
