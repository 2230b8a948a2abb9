"""Follows rows through the steps below one that may act only on those that arrived, such as `unseen`.

A scan keeps its rows' numbers, so they are followed by position even if it changes their key. After any
other step, only the key that they had on entering it tells which row is which.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from gratum_cli.engine.account import Account
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.batches.comparing import row_keys
from gratum_cli.engine.commits.handover import takes_committed
from gratum_cli.engine.nesting.in_turn import PerRow, unspread
from gratum_cli.engine.step import Gather, Scan


class Trail:
    """With no `fields`, it only sees to it that no step below stops early."""

    def __init__(self, fields: Sequence[str] = ()) -> None:
        self.fields = fields
        self._given: dict[Any, None] = {}
        self._latest: tuple[Batch | None, list[Any]] = None, []
        self._keys: dict[Account, list[Any]] = {}  # of the rows that each step took; None where unknown
        self._entered: dict[Account, dict[Any, Any]] = {}  # for other steps than scans: their keys by ours
        self._faults: Counter[Account] = Counter()
        self._faulty: set[Any] = set()
        self._used: set[Any] | None = None  # by a step that stopped early
        self.is_complete = False  # the steps below asked for every row

    # For the step whose rows are followed

    def give(self, batch: Batch, keys: list[Any]) -> Batch:
        self._given.update(dict.fromkeys(keys))
        self._latest = batch, keys
        return batch

    def arrived(self) -> list[Any]:
        """The keys of the rows that met no fault and were not left unread, in their order."""
        keys = list(self._given) if self.is_complete or self._used is not None else []
        if self._used is not None:
            keys = [key for key in keys if key in self._used]
        return [key for key in keys if key not in self._faulty] if self._faulty else keys

    @property
    def is_in_shell_pipe(self) -> bool:
        """Then the steps below it are unknown."""
        return self._origin.parent is None and not self._origin.session.keeps_rejections

    @property
    def follows_commits(self) -> bool:
        """Whether all the work for a row is committed by the time that the row comes."""
        above, below = ([unspread(ctx.step) for ctx in side] for side in (self._above, self._below))
        exchanges = [step for step in above if isinstance(step, PerRow)]
        waits = any(step.drains for step in above) or any(isinstance(step, PerRow) for step in below)
        if waits or not all(step.commits for step in exchanges):
            return False
        return bool(exchanges) or ([*self._above, self._origin][0].reading.from_stdin and takes_committed())

    @property
    def hands_work_on(self) -> bool:
        """Whether an exchange below it gives rows, which may yet have to be committed somewhere."""
        return any(
            isinstance(step := unspread(ctx.step), PerRow) and step.replaces_rows for ctx in self._below
        )

    # For the pipeline

    def begin(self, origin: Account, pipeline: Sequence[Account]) -> None:
        at = pipeline.index(origin)
        self._origin, self._above, self._below = origin, pipeline[:at], pipeline[at + 1 :]

    def take(self, ctx: Account, batch: Batch, giver: Account | None) -> None:
        """A step takes rows, which are still numbered as the step above gave them."""
        if not self.fields:
            return
        if batch is self._latest[0]:
            keys = self._latest[1]
        elif giver in self._keys and isinstance(unspread(giver.step), Scan):
            known, numbers = self._keys[giver], batch.numbers
            is_run = isinstance(numbers, range) and numbers.step == 1
            keys = (
                known[numbers[0] - 1 : numbers[-1]] if is_run and numbers else [known[n - 1] for n in numbers]
            )
        else:
            keys = self._recognised(ctx, batch, giver)
        self._keys.setdefault(ctx, []).extend(keys)
        if ctx.step.gives_rows and not isinstance(unspread(ctx.step), Scan):
            entered = self._entered.setdefault(ctx, {})
            for now, key in zip(row_keys(batch, self.fields), keys):
                entered[now] = key if entered.get(now, key) == key else None

    def _recognised(self, ctx: Account, batch: Batch, giver: Account | None) -> list[Any]:
        """The keys of rows that have no numbers to go by. A step above may have changed those fields."""
        found = row_keys(batch, self.fields)
        if self._has_other_rows(ctx):
            return [key if key in self._given else None for key in found]
        through = giver or ctx.parent
        entered = self._entered.get(through, {}) if through else {}
        return list(map(entered.get, found))

    def reject(self, ctx: Account, numbers: Iterable[int]) -> None:
        """The rows with these numbers are faults of a step."""
        if not self.fields:
            return
        known = next((self._keys[around] for around in ctx.lineage() if around in self._keys), [])
        keys = [known[number - 1] if 0 < number <= len(known) else None for number in numbers]
        self._faults[ctx] += len(keys)
        self._faulty.update(keys)
        if None in keys and not self._has_other_rows(ctx):
            self._lose(ctx, "rejected", f"Keep {', '.join(self.fields)} in the rows down to that step.")

    def end(self, ctx: Account, took_all: bool) -> None:
        """A step has ended of its own accord."""
        if ctx not in self._below:
            return
        in_workers = unspread(ctx.step) is not ctx.step and not isinstance(unspread(ctx.step), PerRow)
        if self.fields and in_workers and ctx.tally.faults > self._faults[ctx] + len(ctx.pending.faults):
            self._lose(ctx, "rejected", "Leave out --jobs there.")
        if not took_all:
            known, count = self._keys.get(ctx, []), ctx.tally.received
            used = set(known[:count]).difference(known[count:])
            if not self.fields or None in used or self._has_other_rows(ctx):
                self._lose(ctx, "left unread", f"Put {self._origin.settings.command} below that step.")
            self._used = used if self._used is None else self._used & used

    def _has_other_rows(self, ctx: Account) -> bool:
        """Whether an exchange has replaced the followed rows by those of its own pipelines."""
        at = next(self._below.index(around) for around in ctx.lineage() if around in self._below)
        steps = (unspread(above.step) for above in self._below[:at])
        return any(isinstance(step, PerRow) and step.replaces_rows for step in steps)

    def _lose(self, ctx: Account, done: str, fix: str) -> None:
        if not self._origin.tally.failures:
            self._origin.fail(f"cannot tell which of its rows {ctx.settings.command} {done}. {fix}")


@dataclass(eq=False, repr=False)
class Followed(Gather):
    """A step whose rows are followed. Its `work` passes them through `trail.give`."""

    trail: Trail = field(default_factory=Trail)
    keeps_state: bool = False  # so it must stand in the pipeline of `run` itself
