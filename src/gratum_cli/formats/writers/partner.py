"""A second process that renders two batches in three of a long input.

It only saves time: whatever it does not deliver, the caller renders itself, errors included.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import islice
from typing import Any

from gratum_cli.engine.batches import Batch, Lines
from gratum_cli.formats.writers.flat import Block, Header
from gratum_cli.locations.pipes import widen

Render = Callable[[Block], Any]  # which can be pickled


def shared(batches: Iterator[Batch], header: Header, render: Render) -> Iterator[Any]:
    """What `render` makes of each block, in order."""
    if (os.cpu_count() or 1) < 2:
        yield from map(render, header.blocks(batches))
        return
    with _Partner() as partner:
        group = list(islice(batches, 3))
        while group:
            theirs, ours, names = group[:2], group[2:], list(header.names)
            partner.send(([batch.json() for batch in theirs], names, render))
            our_parts = _attempt(ours, names, render)
            group = list(islice(batches, 3))
            for share, parts in ((theirs, partner.receive()), (ours, our_parts)):
                yield from map(render, header.blocks(share)) if parts is None else parts


def _attempt(batches: list[Batch], names: list[str], render: Render) -> list[Any] | None:
    """None if the rows have new columns, whose order depends on the rows before them."""
    header = Header()
    header.names = dict.fromkeys(names)
    parts = list(map(render, header.blocks(batches)))
    return parts if len(header.names) == len(names) else None


class _Partner:
    def __enter__(self) -> "_Partner":
        process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        widen(process.stdin.fileno())
        widen(process.stdout.fileno())
        self._process = process
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # closes its pipes, and waits
            pass

    def send(self, message: Any) -> None:
        with suppress(OSError):
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def receive(self) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            return pickle.load(self._process.stdout)
        return None


def _serve() -> None:
    """Until the input ends or a row fails, either of which raises."""
    while True:
        blocks, names, render = pickle.load(sys.stdin.buffer)
        batches: list[Batch] = [Lines(BytesIO(block).readlines()) for block in blocks]
        pickle.dump(_attempt(batches, names, render), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    import gc

    gc.set_threshold(200_000)
    _serve()
