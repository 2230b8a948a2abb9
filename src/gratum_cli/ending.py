"""How a step tells the next one, across a pipe, the way it ended, and how that one asks for frames.

On Linux both ends of an anonymous pipe share an inode, so the writer sets mode bits that the reader
sees even after `kill -9`, and no byte enters the stream. Elsewhere, and under PowerShell, which copies
between pipes of its own, a failing step ends its JSON Lines with white space that other tools ignore.

This module loads before all others, so it imports next to nothing.
"""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

FAULTY, BROKEN, FIELD_MISSING = stat.S_IXGRP, stat.S_IXOTH, stat.S_IWOTH
_WANTS_FRAMES = stat.S_ISGID  # the one bit that the reader sets
# Several steps may write to one pipe at once, so these bits count those that have not ended, lowest first.
_RUNNING = (stat.S_IXUSR, stat.S_IRGRP, stat.S_IWGRP, stat.S_IROTH, stat.S_ISVTX, stat.S_ISUID)
INLINE = {FAULTY: b" \t \t\t  \t \t ", BROKEN: b" \t \t\t  \t\t\t "}

_pipe: int | None = None
_own_bits = 0
_is_counted = False


def is_pipe(descriptor: int) -> bool:
    """ksh93 makes its pipes of sockets."""
    try:
        return stat.S_IFMT(os.fstat(descriptor).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK)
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
    global _pipe, _is_counted
    if os.environ.get("GRATUM_ENDING") != "inline" and carries_bits(descriptor):
        _pipe = os.dup(descriptor)  # stdout itself is pointed at the null device once its reader has gone
        _is_counted = bool(_change_mode(lambda mode: _with_writers(mode, +1)))


def mark(bit: int, on: bool = True) -> None:
    """Set a bit, or clear it if this process set it."""
    global _own_bits
    _own_bits ^= _change_mode(lambda mode: mode | bit if on else mode & ~(bit & _own_bits))


def conclude(ending: int) -> bytes:
    """Record the ending (0 is ok), and return what to append where bits cannot carry it."""
    mark(ending)
    mark(FIELD_MISSING, on=False)
    if _is_counted:
        _change_mode(lambda mode: _with_writers(mode, -1))
    inline = _pipe is None or "PSModulePath" in os.environ
    return INLINE[ending] if ending and inline else b""


def _with_writers(mode: int, more: int) -> int:
    """The same mode, if the count does not fit its bits."""
    count = more + sum(2**place for place, bit in enumerate(_RUNNING) if mode & bit)
    if count not in range(2 ** len(_RUNNING)):
        return mode
    return mode & ~sum(_RUNNING) | sum(bit for place, bit in enumerate(_RUNNING) if count & 2**place)


def _change_mode(changed: Callable[[int], int]) -> int:
    """Return the bits that changed."""
    global _pipe
    if _pipe is None:
        return 0
    os.lockf(_pipe, os.F_LOCK, 1)  # against the other steps on this pipe
    try:
        mode = stat.S_IMODE(os.fstat(_pipe).st_mode)
        os.fchmod(_pipe, changed(mode))
    except OSError:  # another user's pipe, as under sudo
        os.close(_pipe)
        _pipe = None
        return 0
    finally:
        if _pipe is not None:
            os.lockf(_pipe, os.F_ULOCK, 1)
    return mode ^ changed(mode)


def ask_for_frames(descriptor: int, on: bool = True) -> bool:
    """Tell the writers of an input whether its reader takes Arrow frames. False if they cannot be told."""
    if os.environ.get("GRATUM_FRAMES") == "0" or not carries_bits(descriptor):
        return False
    import fcntl

    try:
        fcntl.lockf(descriptor, fcntl.LOCK_SH, 1)
        try:
            mode = stat.S_IMODE(os.fstat(descriptor).st_mode)
            os.fchmod(descriptor, mode | _WANTS_FRAMES if on else mode & ~_WANTS_FRAMES)
        finally:
            fcntl.lockf(descriptor, fcntl.LOCK_UN, 1)
    except OSError:  # another user's pipe
        return False
    return True


def reader_wants_frames() -> bool:
    wanted = _pipe is not None and os.fstat(_pipe).st_mode & _WANTS_FRAMES
    return bool(wanted) and os.environ.get("GRATUM_FRAMES") != "0"


@contextmanager
def writing() -> Iterator[None]:
    """Keep other gratum steps from writing to the pipe meanwhile, which would tear rows apart."""
    if (pipe := _pipe) is None:
        yield
        return
    import fcntl

    fcntl.lockf(pipe, fcntl.LOCK_EX, 1, 1)  # the byte after that which guards the mode
    try:
        yield
    finally:
        fcntl.lockf(pipe, fcntl.LOCK_UN, 1, 1)


def received(descriptor: int, at_end: bool) -> int:
    """The ending of whatever writes to this input, as far as it is known."""
    mode = os.fstat(descriptor).st_mode if carries_bits(descriptor) else 0
    if mode & (BROKEN | FIELD_MISSING) or (at_end and mode & sum(_RUNNING)):
        return BROKEN
    return mode & FAULTY
