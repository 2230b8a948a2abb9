from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, repeat
from typing import Annotated, Any

from typer import Option

from gratum_cli.commands import command
from gratum_cli.commands._other import Other
from gratum_cli.commands.streams._joining import NO_ROW, Merged, Paired
from gratum_cli.engine.batches import BATCH_ROWS, Batch, Lines
from gratum_cli.engine.context import Context
from gratum_cli.engine.keys import row_keys
from gratum_cli.engine.scope import Scope
from gratum_cli.engine.step import Batches, Step

_MOST_ROWS = 10 * BATCH_ROWS  # in a batch, however many rows share a key


@command(
    example="gratum csv orders.csv | gratum join customers.csv -k customer_id --left",
    holds="the other rows",
    known_as=["merge", "lookup", "vlookup", "pair"],
)
def join(
    scope: Scope,
    other: Other,
    left: Annotated[bool, Option("--left", help="Also keep stdin's rows that have no match.")] = False,
    right: Annotated[bool, Option("--right", help="Also give the other rows that have none, last.")] = False,
    full: Annotated[bool, Option("--full", help="Both --left and --right.")] = False,
    once: Annotated[bool, Option("--once", help="Match rows one to one, in order, to reconcile.")] = False,
    pair: Annotated[bool, Option("--pair", help="Nest the two rows in the fields left and right.")] = False,
) -> Step:
    """Add the fields of the other rows that have the same key.

    A row with no match is rejected as IGNORE_ROW, and a blank key matches nothing. A name that both sides
    have gets _right on the other side.
    """
    keys, right_keys = other.keys()
    shape = Paired() if pair else Merged(keys, right_keys, pads_left=right or full)
    joiner = _Joiner(keys, right_keys, other.steps(scope), shape, left or full, right or full, once)
    return Step(joiner.run, each=None if right or full else joiner.each, needs=keys)


@dataclass
class _Joiner:
    keys: Sequence[str]
    right_keys: Sequence[str]
    right_steps: Sequence[Step]
    shape: Merged | Paired
    keeps_left: bool
    keeps_right: bool
    once: bool
    _index: dict[Any, list[int]] | None = None  # the right rows of each key
    _unmatched: set[int] = field(default_factory=set)
    _matched_several: int = 0

    def run(self, batches: Batches, ctx: Context) -> Batches:
        self._load(ctx)  # a missing file is an error even if no row comes
        right_rows_follow = bool(self._unmatched)
        try:
            for batch in batches:
                if batch or not right_rows_follow:
                    yield from self._join(batch, ctx)
        finally:
            if count := self._matched_several:
                ctx.note(
                    f"{count:,} row{'s' * (count != 1)} matched several right rows, and gave a row for each"
                )
        unmatched = sorted(self._unmatched)
        for start in range(0, len(unmatched), BATCH_ROWS):
            yield self.shape.alone(unmatched[start : start + BATCH_ROWS])

    def each(self, batch: Batch, ctx: Context) -> Batch:
        parts = list(self._join(batch, ctx))
        if len(parts) == 1:
            return parts[0]
        lines = [line for part in parts for line in part.lines()]
        return Lines(lines).numbered([number for part in parts for number in part.numbers], batch.origin)

    def _load(self, ctx: Context) -> dict[Any, list[int]]:
        if self._index is None:
            index, size = defaultdict(list), 0
            for batch in ctx.run(self.right_steps):
                self.shape.hold(batch)
                for at, key in enumerate(row_keys(batch, self.right_keys, blank_matches=False), size):
                    index[key].append(at)
                size += len(batch)
            index.pop(None, None)
            for rights in index.values() if self.once else ():
                rights.reverse()  # they are taken from the end
            self._index, self._unmatched = index, set(range(size) if self.keeps_right else ())
        return self._index

    def _join(self, batch: Batch, ctx: Context) -> Iterator[Batch]:
        index = self._load(ctx)
        for left in self.shape.spans(batch):
            matches: list[Any] = list(map(index.get, row_keys(left, self.keys)))
            if self.once:
                matches = [rights and [rights.pop()] for rights in matches]
            if self.keeps_left:
                matches = [rights or (NO_ROW,) for rights in matches]
            else:
                reason = f"{', '.join(self.keys)} has no match in the other rows"
                left = ctx.keep(left, map(bool, matches), reason)
                matches = list(filter(None, matches))
            yield from self._combine(left, matches)

    def _combine(self, left: Batch, matches: list[Any]) -> Iterator[Batch]:
        counts, rights = list(map(len, matches)), chain.from_iterable(matches)
        if self._unmatched:
            self._unmatched.difference_update(chain.from_iterable(matches))
        if counts.count(1) == len(left):
            yield self.shape.joined(left, list(rights))
            return
        self._matched_several += len(left) - counts.count(1)
        lefts = chain.from_iterable(map(repeat, range(len(left)), counts))
        while some := list(islice(lefts, _MOST_ROWS)):
            yield self.shape.joined(left.take(some), list(islice(rights, len(some))))
