from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice, repeat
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
from gratum_cli.engine.values import show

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
    _loaded: bool = False
    _firsts: dict[Any, int] = field(default_factory=dict)  # the first right row of each key
    _following: dict[int, int] = field(default_factory=dict)  # the next right row with the same key
    _unmatched: set[int] = field(default_factory=set)
    _matched_several: int = 0
    _any_matched: bool = False
    _sample: Any = None  # a key of the left rows, while none has matched

    def run(self, batches: Batches, ctx: Context) -> Batches:
        self._load(ctx)  # a missing file is an error even if no row comes
        right_rows_follow = bool(self._unmatched)
        # A step that this one is nested in may count on one batch for each; `run` does not.
        in_step = ctx.step.each and ctx.parent and not ctx.parent.step.inner
        try:
            for batch in batches:
                if in_step:
                    yield self.each(batch, ctx)
                elif batch or not right_rows_follow:
                    yield from self._join(batch, ctx)
        finally:
            if count := self._matched_several:
                ctx.note(f"{count:,} row{'s' * (count != 1)} matched several of the other rows")
            if self._sample and not self._any_matched:
                ctx.note(self._why_none_matched())
        unmatched = sorted(self._unmatched)
        for start in range(0, len(unmatched), BATCH_ROWS):
            yield self.shape.alone(unmatched[start : start + BATCH_ROWS])

    def each(self, batch: Batch, ctx: Context) -> Batch:
        self._load(ctx)
        parts = list(self._join(batch, ctx))
        return parts[0] if len(parts) == 1 else Lines.concatenated(parts, batch.origin)

    def _why_none_matched(self) -> str:
        first = min(self._firsts, key=self._firsts.__getitem__, default=None)
        theirs = f"those of the other rows like {show(first)}" if first else "the other rows have none"
        return f"no row matched: the keys here are like {show(self._sample)}, and {theirs}"

    def _load(self, ctx: Context) -> None:
        if self._loaded:
            return
        keys: list[Any] = []
        for batch in ctx.run(self.right_steps):
            self.shape.hold(batch)
            keys += row_keys(batch, self.right_keys, blank_matches=False)
        for index, key in zip(reversed(range(len(keys))), reversed(keys)):
            if key in self._firsts:
                self._following[index] = self._firsts[key]
            if key is not None:
                self._firsts[key] = index
        self._loaded, self._unmatched = True, set(range(len(keys)) if self.keeps_right else ())

    def _join(self, batch: Batch, ctx: Context) -> Iterator[Batch]:
        reason = f"{', '.join(self.keys)} has no match in the other rows"
        for left in self.shape.spans(batch):
            keys = row_keys(left, self.keys)
            rights = list(
                map(self._use_up, keys) if self.once else map(self._firsts.get, keys, repeat(NO_ROW))
            )
            if not self._any_matched:
                self._any_matched = rights.count(NO_ROW) < len(rights)
                self._sample = self._sample or next(filter(None, keys), None)
            if not self.keeps_left and NO_ROW in rights:
                matched = bytes(map(NO_ROW.__ne__, rights))
                left, rights = ctx.keep(left, matched, reason), list(compress(rights, matched))
            if self.once or not self._following or self._following.keys().isdisjoint(rights):
                yield self._combine(left, rights)
                continue
            self._matched_several += sum(map(self._following.__contains__, rights))
            pairs = self._all_pairs(rights)
            while some := list(islice(pairs, _MOST_ROWS)):
                yield self._combine(left.take([at for at, _ in some]), [right for _, right in some])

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
