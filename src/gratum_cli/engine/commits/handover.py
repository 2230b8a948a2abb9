"""What the two ends of a shell pipe can find out about each other's commits. Only Linux lets them."""

import os
import re
import select
from collections import defaultdict
from contextlib import suppress

from gratum_cli import ending

_COMMITTED = 1  # as the pipe's time of access, which lasts until it is read; its mode has no bit to spare
_SINK = rb"""(?s)gratum(?:_cli)?\0(?:.*[\0\s|'"])?(?:save|load|post)[\0\s]"""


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


def feeds_sink() -> bool:
    """Whether the pipes from stdout lead to a gratum step that has yet to commit the rows."""
    if not ending.carries_bits(1):
        return False
    readers = defaultdict(list)  # a shell that waits for a step has its stdin too
    for pid in filter(str.isdigit, os.listdir("/proc")):
        readers[_pipe_of(pid, 0)].append(pid)
    readers.pop(None, None)
    below = readers.pop(_pipe_of("self", 1), [])
    for pid in below:
        below += readers.pop(_pipe_of(pid, 1), [])
        with suppress(OSError), open(f"/proc/{pid}/cmdline", "rb") as words:
            if re.search(_SINK, words.read()):
                return True
    return False


def _pipe_of(pid: str, descriptor: int) -> str | None:
    with suppress(OSError):
        if (target := os.readlink(f"/proc/{pid}/fd/{descriptor}")).startswith("pipe:"):
            return target
    return None
