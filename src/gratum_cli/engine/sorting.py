"""A stable sort of any number of lines: sorted runs go to disk, and are merged a block at a time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cmp_to_key, partial
from io import BytesIO
from typing import Any

from gratum_cli.engine.spool import Spool
from gratum_cli.values.order import arrange, compare

Block = list[list[Any]]  # the rows' lines, then their ranks for each key
Run = Iterator[Block]

MERGED_AT_ONCE = 64
BLOCK_BYTES = 2**19
_LINE_OVERHEAD = 48  # Python's own bytes for each line


class Sorter:
    def __init__(self, descending: Sequence[bool], memory: int) -> None:
        self._descending, self._memory = descending, memory
        self._held: Block = [[] for _ in range(1 + len(descending))]
        self._held_bytes = 0
        self._runs: list[Run] = []
        self._spool = Spool()

    def add(self, lines: list[bytes], ranks: Sequence[list[Any]], rank_bytes: int) -> None:
        _extend(self._held, [lines, *ranks])
        self._held_bytes += sum(map(len, lines)) + _LINE_OVERHEAD * len(lines) + rank_bytes
        if self._held_bytes > self._memory:
            self._runs.append(self._store(self._sorted(self._release())))

    def lines(self) -> Iterator[list[bytes]]:
        """All that were added, in order."""
        if not self._runs:
            return (block[0] for block in self._sorted(self._release(), with_ranks=False))
        runs = [*self._runs, self._sorted(self._release())]
        while len(runs) > MERGED_AT_ONCE:
            runs = self._fewer(runs)
        return (block[0] for block in self._merge(runs, with_ranks=False))

    def close(self) -> None:
        self._spool.close()

    def _release(self) -> Block:
        held, self._held, self._held_bytes = self._held, [[] for _ in self._held], 0
        return held

    def _sorted(self, rows: Block, with_ranks: bool = True) -> Run:
        order = arrange(rows[1:], self._descending)
        sample = rows[0][::64]
        size = 1 + BLOCK_BYTES * len(sample) // (1 + sum(map(len, sample)) + _LINE_OVERHEAD * len(sample))
        for start in range(0, len(order), size):
            some = order[start : start + size]
            yield [list(map(column.__getitem__, some)) for column in (rows if with_ranks else rows[:1])]

    def _store(self, run: Run) -> Run:
        stored = self._spool.store((b"".join(lines), ranks) for lines, *ranks in run)
        return ([BytesIO(text).readlines(), *ranks] for text, ranks in stored)

    def _fewer(self, runs: list[Run]) -> list[Run]:
        """Merge neighbours into a new file, so that memory need not hold a block of every run."""
        old, self._spool = self._spool, Spool()
        try:
            starts = range(0, len(runs), MERGED_AT_ONCE)
            return [self._store(self._merge(runs[start : start + MERGED_AT_ONCE])) for start in starts]
        finally:
            old.close()

    def _merge(self, runs: list[Run], with_ranks: bool = True) -> Run:
        """Of the rows at hand, those up to the earliest last row can have no row before them on disk."""
        place = cmp_to_key(partial(compare, descending=self._descending))
        heads = [_Head(run, len(self._held), place) for run in runs]
        while heads := [head for head in heads if head.fill()]:
            bound, bounding = min((head.place(-1), at) for at, head in enumerate(heads))
            ready: Block = [[] for _ in self._held]
            for at, head in enumerate(heads):
                # Equal rows of a later run must wait for those that the bounding run has yet to give.
                find = bisect_right if at <= bounding else bisect_left
                _extend(ready, head.pop(find(range(len(head)), bound, key=head.place)))
            yield from self._sorted(ready, with_ranks)


class _Head:
    """The rows of a run that are at hand."""

    def __init__(self, run: Run, width: int, place: Any) -> None:
        self._run, self._place = run, place
        self._rows: Block = [[] for _ in range(width)]
        self._block_rows = 1

    def __len__(self) -> int:
        return len(self._rows[0])

    def fill(self) -> bool:
        """Read on before the rows run out, so that each round takes many; false at the end."""
        if 2 * len(self) <= self._block_rows and (block := next(self._run, None)):
            _extend(self._rows, block)
            self._block_rows = len(block[0])
        return bool(self)

    def place(self, index: int) -> Any:
        return self._place([column[index] for column in self._rows[1:]])

    def pop(self, count: int) -> Block:
        taken = [column[:count] for column in self._rows]
        for column in self._rows:
            del column[:count]
        return taken


def _extend(rows: Block, more: Block) -> None:
    for column, values in zip(rows, more):
        column += values
