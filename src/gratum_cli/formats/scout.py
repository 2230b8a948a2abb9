"""A second process that checks the blocks of a large JSON Lines file, and finds their fields, ahead of use.

It only saves time, and runs no user's code: a block that it does not vouch for is parsed as usual.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from itertools import starmap
from time import perf_counter
from typing import Any

from zlib_ng.zlib_ng import crc32

from gratum_cli.engine.batches import Lines
from gratum_cli.engine.batches.column import Packed

_BLOCKS_AHEAD = 6
_BLOCK_SECONDS = 0.002  # about what it takes to parse one
Found = tuple[int, dict[str, Packed]]  # the number of rows, and the columns


def scouted(
    blocks: Iterable[bytes], descriptor: int, offset: int, wanted: Callable[[], list[str] | None]
) -> Iterator[tuple[bytes, Found | None]]:
    """Each block, which lies in the file from `offset` on, with the columns that are `wanted` at the time."""
    ahead: deque[tuple[bytes, bool]] = deque()
    with closing(_Scout(descriptor)) as scout:
        try:
            for block in blocks:
                ahead.append((block, scout.ask(offset, block, wanted())))
                offset += len(block)
                if len(ahead) > _BLOCKS_AHEAD:
                    yield scout.answer(*ahead.popleft())
        except Exception:  # it belongs after the rows that came before it
            yield from starmap(scout.answer, ahead)
            raise
        yield from starmap(scout.answer, ahead)


class _Scout:
    def __init__(self, descriptor: int) -> None:
        from gratum_cli.locations.pipes import widen  # which the scout itself need not import

        file = os.dup(descriptor)  # it may be stdin, which over there is a pipe
        command, pipe = [sys.executable, "-P", "-m", __name__, str(file)], subprocess.PIPE
        process: Any = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, pass_fds=[file]
        )
        os.close(file)
        widen(process.stdout.fileno())
        self._process, self._waited = process, 0.0

    def ask(self, offset: int, block: bytes, names: list[str] | None) -> bool:
        if self._waited > _BLOCK_SECONDS:  # it is the slower of the two, so this block stays here
            self._waited = 0.0
            return False
        question = pickle.dumps((offset, len(block), crc32(block), names))
        with suppress(OSError):
            if names is not None and len(question) < 1000:  # all open questions must fit in any pipe
                self._process.stdin.write(question)
                self._process.stdin.flush()
                return True
        return False

    def answer(self, block: bytes, asked: bool) -> tuple[bytes, Found | None]:
        start, found = perf_counter(), None
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            found = pickle.load(self._process.stdout) if asked else None
        self._waited += perf_counter() - start
        return block, found

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # closes its pipes, and waits
            pass


def _serve(descriptor: int) -> None:
    """Until the questions end, which raises."""
    while True:
        offset, size, checksum, names = pickle.load(sys.stdin.buffer)
        block, found = os.pread(descriptor, size, offset), None
        if crc32(block) == checksum and (batch := Lines.parse(block, names)):
            found = len(batch), {name: batch.named(name).packed() for name in names}
        pickle.dump(found, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    import gc

    gc.disable()
    _serve(int(sys.argv[1]))
