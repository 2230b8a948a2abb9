"""A stable sort of any number of rows: sorted runs go to disk, and are merged a block at a time."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cmp_to_key, partial
from typing import Any

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.batches.held import (
    Held,
    Packed,
    as_batch,
    concatenated,
    for_spool,
    from_spool,
    size_of,
    taken,
)
from gratum_cli.engine.batches.holding import arranged, held_rows
from gratum_cli.engine.spool import Spool
from gratum_cli.values.order import compare

Block = list[Held]  # the rows, then their ranks for each key
Run = Iterator[Block]

MERGED_AT_ONCE = 64
BLOCK_BYTES = 2**19
# Columns this short stay in the processor's cache. Runs and a merge beat one long sort.
PACKED_RUN_BYTES = 2**24
_RUNS_OF_WORKING_ROOM = 7  # for the copies that sorting and merging make
_PACKED_BLOCKS_IN_BATCH = 4
_BLOCKS_AHEAD = 3


class Sorter:
    def __init__(self, descending: Sequence[bool], memory: int) -> None:
        self._descending = descending
        self._room = memory  # what the runs that stay in memory have left of it
        self._held: list[Block] = []
        self._held_bytes = 0
        self._runs: list[Run] = []
        self._spool = Spool()
        self._has_packed = False
        self._closing = ExitStack()

    def add(self, batch: Batch, ranks: Sequence[Held], rank_bytes: int) -> None:
        if not batch:
            return
        rows = held_rows(batch)
        self._held.append([rows, *ranks])
        self._held_bytes += size_of(rows) + rank_bytes
        if self._held_bytes > (min(self._room, PACKED_RUN_BYTES) if isinstance(rows, Packed) else self._room):
            self._end_run()

    def batches(self) -> Iterator[Batch]:
        """All that were added, in order."""
        if not self._runs:
            return (as_batch(block[0]) for block in self._sorted(self._release(), with_ranks=False))
        runs = [*self._runs, self._sorted(self._release())]
        while len(runs) > MERGED_AT_ONCE:
            runs = self._fewer(runs)
        blocks = self._merge(runs, with_ranks=False)
        return (as_batch(block[0]) for block in (self._ahead(blocks) if self._has_packed else blocks))

    def _ahead(self, blocks: Run) -> Run:
        """Arrow lets other threads run, so one can merge while the steps below work."""
        from concurrent.futures import Future, ThreadPoolExecutor

        self._closing.callback((thread := ThreadPoolExecutor(1)).shutdown, cancel_futures=True)
        coming: deque[Future[Block]] = deque(thread.submit(next, blocks, []) for _ in range(_BLOCKS_AHEAD))
        while block := coming.popleft().result():
            coming.append(thread.submit(next, blocks, []))
            yield block

    def close(self) -> None:
        self._closing.close()
        self._spool.close()

    def _end_run(self) -> None:
        size, rows = self._held_bytes, self._release()
        self._has_packed |= isinstance(rows[0], Packed)
        if isinstance(rows[0], Packed) and size + _RUNS_OF_WORKING_ROOM * PACKED_RUN_BYTES < self._room:
            self._room -= size
            self._runs.append(iter(list(self._sorted(rows))))
        else:
            self._runs.append(self._store(self._sorted(rows)))

    def _release(self) -> Block:
        held, self._held, self._held_bytes = self._held, [], 0
        return _joined(held)

    def _sorted(self, rows: Block, with_ranks: bool = True) -> Run:
        if not rows:
            return
        order = arranged(rows[1:], self._descending)
        sample = rows[0] if isinstance(rows[0], Packed) else rows[0][::64]
        size = 1 + BLOCK_BYTES * len(sample) // (1 + size_of(sample))
        if isinstance(sample, Packed) and not with_ranks:
            size *= _PACKED_BLOCKS_IN_BATCH
        rows = [taken(column, order) for column in (rows if with_ranks else rows[:1])]
        for start in range(0, len(order), size):
            yield [column[start : start + size] for column in rows]

    def _store(self, run: Run) -> Run:
        stored = self._spool.store((for_spool(rows), ranks) for rows, *ranks in run)
        return ([from_spool(rows), *ranks] for rows, ranks in stored)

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
        heads = [_Head(run, place) for run in runs]
        while heads := [head for head in heads if head.fill()]:
            bound, bounding = min((head.last, at) for at, head in enumerate(heads))
            ready = []
            for at, head in enumerate(heads):
                if head.first <= bound:
                    # Equal rows of a later run must wait for those that the bounding run has yet to give.
                    find = bisect_right if at <= bounding else bisect_left
                    ready.append(head.pop(find(range(len(head)), bound, key=head.place)))
            yield from self._sorted(_joined(ready), with_ranks)


class _Head:
    """The rows of a run that are at hand, and the places of the `first` and the `last`."""

    def __init__(self, run: Run, place: Any) -> None:
        self._run, self._place = run, place
        self._rows: Block = []
        self._block_rows = 1
        self.first = self.last = place([])

    def __len__(self) -> int:
        return len(self._rows[0]) if self._rows else 0

    def fill(self) -> bool:
        """Read on before the rows run out, so that each round takes many; false at the end."""
        if 2 * len(self) <= self._block_rows and (block := next(self._run, None)):
            self._rows = _joined([self._rows, block]) if self else block
            self._block_rows = len(block[0])
            self.first, self.last = self.place(0), self.place(-1)
        return bool(self)

    def place(self, index: int) -> Any:
        return self._place([column[index] for column in self._rows[1:]])

    def pop(self, count: int) -> Block:
        popped = [column[:count] for column in self._rows]
        self._rows = [column[count:] for column in self._rows]
        if self:
            self.first = self.place(0)
        return popped


def _joined(blocks: list[Block]) -> Block:
    return list(map(concatenated, zip(*blocks)))
