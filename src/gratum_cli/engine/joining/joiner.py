"""Finds the other rows that match each row, by a hash of their keys."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, compress, islice
from operator import add
from typing import Any

from gratum_cli.engine.batches import BATCH_ROWS, Batch
from gratum_cli.engine.batches.comparing import row_keys
from gratum_cli.engine.batches.held import sizes
from gratum_cli.engine.batches.holding import held_rows
from gratum_cli.engine.batches.key_index import KeyIndex
from gratum_cli.engine.joining.other_rows import NO_ROW
from gratum_cli.engine.joining.shapes import Merged, Paired
from gratum_cli.engine.step import Batches, Context, Gather, Scan, Step
from gratum_cli.values import counted, show

_MOST_ROWS = 10 * BATCH_ROWS  # in a batch, however many rows share a key
_MOST_BYTES = 4 * 2**20


@dataclass
class Joiner:
    keys: Sequence[str]
    right_keys: Sequence[str]
    right_steps: Sequence[Step]
    shape: Merged | Paired
    keeps_left: bool
    keeps_right: bool
    once: bool
    _firsts: dict[Any, int] = field(default_factory=dict)  # the first right row of each key
    _index: KeyIndex = field(init=False)
    _following: dict[int, int] = field(default_factory=dict)  # the next right row with the same key
    _unmatched: set[int] = field(default_factory=set)
    _widest: int = 0  # the most bytes that a right row adds
    _matched_several: int = 0
    _any_matched: bool = False
    _sample: Any = None  # a key of the left rows, while none has matched

    def step(self) -> Step:
        if self.keeps_right:
            return Gather(self._with_unmatched, needs=self.keys, types=self.shape.types)
        return Scan(self._join, self._load, self._report, needs=self.keys, types=self.shape.types)

    def _with_unmatched(self, batches: Batches, ctx: Context) -> Batches:
        self._load(ctx)
        right_rows_follow = bool(self._unmatched)
        try:
            for batch in batches:
                if batch or not right_rows_follow:
                    yield from self._join(batch, ctx)
                else:
                    self.shape.see(batch)
        finally:
            self._report(ctx)
        unmatched = sorted(self._unmatched)
        for part in _parts(self.shape.sizes_alone(unmatched)):
            yield self.shape.alone(unmatched[part])

    def _report(self, ctx: Context) -> None:
        if count := self._matched_several:
            ctx.note(f"{counted(count)} matched several of the other rows")
        if self._sample and not self._any_matched:
            ctx.note(self._why_none_matched())

    def _why_none_matched(self) -> str:
        first = min(self._firsts, key=self._firsts.__getitem__, default=None)
        theirs = f"those of the other rows like {show(first)}" if first else "the other rows have none"
        return f"no row matched: the keys here are like {show(self._sample)}, and {theirs}"

    def _load(self, ctx: Context) -> None:
        keys: list[Any] = []
        for batch in ctx.run(self.right_steps):
            self.shape.hold(batch)
            keys += row_keys(batch, self.right_keys, blank_matches=False)
        for index, key in zip(reversed(range(len(keys))), reversed(keys)):
            if key in self._firsts:
                self._following[index] = self._firsts[key]
            if key is not None:
                self._firsts[key] = index
        self._index = KeyIndex(self._firsts, NO_ROW)
        self._widest = max(self.shape.sizes([NO_ROW, *range(len(keys))]))
        self._unmatched = set(range(len(keys)) if self.keeps_right else ())

    def _join(self, left: Batch, ctx: Context) -> Iterator[Batch]:
        self.shape.see(left)
        rights = self._first_matches(left)
        if not self._any_matched:
            self._any_matched = rights.count(NO_ROW) < len(rights)
            if not (self._any_matched or self._sample):
                self._sample = next(filter(None, row_keys(left, self.keys)), None)
        if not self.keeps_left and NO_ROW in rights:
            matched = bytes(map(NO_ROW.__ne__, rights))
            reason = f"{', '.join(self.keys)} has no match in the other rows"
            left, rights = ctx.keep(left, matched, reason), list(compress(rights, matched))
        several = 0 if self.once or not self._following else sum(map(self._following.__contains__, rights))
        if not several and self._fit(rights):
            yield self._combine(left, rights)
            return
        self._matched_several += several
        pairs = self._all_pairs(rights) if several else enumerate(rights)
        left_sizes = list(sizes(held_rows(left)))
        while some := list(islice(pairs, _MOST_ROWS)):
            lefts, rights = [at for at, _ in some], [right for _, right in some]
            for part in _parts(map(add, map(left_sizes.__getitem__, lefts), self.shape.sizes(rights))):
                yield self._combine(left.take(lefts[part]), rights[part])

    def _fit(self, rights: list[int]) -> bool:
        """Whether these add few enough bytes for one batch."""
        return len(rights) * self._widest <= _MOST_BYTES or sum(self.shape.sizes(rights)) <= _MOST_BYTES

    def _first_matches(self, left: Batch) -> list[int]:
        if self.once:
            return list(map(self._use_up, row_keys(left, self.keys)))
        return self._index.find(left, self.keys)

    def _use_up(self, key: Any) -> int:
        right = self._firsts.pop(key, NO_ROW)
        if right in self._following:
            self._firsts[key] = self._following[right]
        return right

    def _all_pairs(self, firsts: list[int]) -> Iterator[tuple[int, int]]:
        for at, right in enumerate(firsts):
            yield at, right
            while right := self._following.get(right, 0):
                yield at, right

    def _combine(self, left: Batch, rights: list[int]) -> Batch:
        if self._unmatched:
            self._unmatched.difference_update(rights)
        return self.shape.joined(left, rights)


def _parts(row_sizes: Iterable[int]) -> Iterator[slice]:
    """Cut rows of these sizes into batches that are small enough, each with at least one row."""
    starts = list(accumulate(row_sizes, initial=0))
    start = 0
    while start < len(starts) - 1:
        fitting = bisect_right(starts, starts[start] + _MOST_BYTES) - 1 - start
        stop = start + max(1, min(fitting, _MOST_ROWS))
        yield slice(start, stop)
        start = stop
