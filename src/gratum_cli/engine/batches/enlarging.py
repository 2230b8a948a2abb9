"""For the commands that read all of their input, and pay something for each column of each batch."""

from collections.abc import Iterable

from gratum_cli.engine.batches import Batch, Lines
from gratum_cli.engine.step import Batches

_ENOUGH_ROWS = 1000
_ENOUGH_BYTES = 8 * 2**20


def enlarged(batches: Iterable[Batch]) -> Batches:
    """The same rows with small batches joined, as those of wide rows are."""
    lines: list[bytes] = []
    size = 0
    for batch in batches:
        if not lines and not (isinstance(batch, Lines) and len(batch) < _ENOUGH_ROWS):
            yield batch
            continue
        lines += batch.lines()
        size += sum(map(len, batch.lines()))
        if len(lines) >= _ENOUGH_ROWS or size >= _ENOUGH_BYTES:
            yield Lines(lines)
            lines, size = [], 0
    if lines:
        yield Lines(lines)
