"""A running step's one link to the rest: it rejects rows, leaves notes and stages output here."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter, not_
from typing import BinaryIO

from gratum_cli import ending
from gratum_cli.engine.batches import Batch, Lines
from gratum_cli.engine.field_watch import FieldWatch
from gratum_cli.engine.rejections import (
    FAULTS,
    IGNORE_ROW,
    INVALID_FORMAT,
    SCRIPT_ERROR,
    Rejection,
    label,
)
from gratum_cli.engine.secrets import redact
from gratum_cli.engine.session import Session, Staged
from gratum_cli.engine.step import Step
from gratum_cli.engine.tally import Fault, Tally
from gratum_cli.errors import Failure

HOPELESS_ROWS = 50


class Pending:
    """Rejections that are counted, but not yet kept or shown. Each starts with its row's number."""

    def __init__(self) -> None:
        self.kept: list[tuple[int, bytes]] = []
        self.faults: list[Fault] = []

    def extend(self, other: "Pending") -> None:
        self.kept += other.kept
        self.faults += other.faults


class Context:
    def __init__(self, step: Step, session: Session, parent: "Context | None" = None) -> None:
        self.step, self.session, self.parent = step, session, parent
        self.settings = step.settings
        self.tally: Tally = Tally(step, parent.tally if parent else None, session.allowance)
        self.keeper: Callable[[Batch], None] | None = parent.keeper if parent else session.keep
        self.staged: list[Staged] = parent.staged if parent else session.staged
        self.fixed_columns = False  # a source sets this when all its rows have the same fields
        self.wanted: Sequence[str] = ()  # for a source: fields that later steps will ask for
        self.source_field: str | None = None  # for a source: the field that tells each row's file
        self.line_field: str | None = None
        self.reads_stdin = False
        self.received: Batch | None = None
        self.open_watches: list[FieldWatch] | None = None  # in a worker: those of a chain that goes on
        self.pending = Pending()
        self._raised_at_start = 0

    def lineage(self) -> Iterator["Context"]:
        """This step, and those that it is nested in."""
        yield self
        if self.parent:
            yield from self.parent.lineage()

    def keep(self, batch: Batch, mask: Iterable[int], reason: str, category: str = IGNORE_ROW) -> Batch:
        """The rows whose flag is True. The others are rejected, all for one reason."""
        flags = bytes(mask)
        if count := flags.count(0):
            if self.keeper or self._is_fault(category):
                self._record(batch.keep(map(not_, flags)), [Rejection(category, reason)] * count)
            else:
                self._count({category: count})
        return batch.keep(flags)

    def reject(self, batch: Batch, rejections: Mapping[int, Rejection]) -> Batch:
        """The batch without the rows at these indexes, which are rejected."""
        if rejections:
            self._record(batch.take(list(rejections)), list(rejections.values()))
        return batch.without(rejections)

    def reject_text(
        self, text: str, number: int, reason: str, origin: str | None = None, category: str = INVALID_FORMAT
    ) -> None:
        """Reject input that never became a row."""
        self.tally.received += 1
        place = {self.source_field: origin and redact(origin), self.line_field: number}
        row = {"raw": text} | {field: value for field, value in place.items() if field is not None}
        batch = Lines.of([row]).numbered([number], origin)
        self._record(batch, [Rejection(category, reason)], as_received=False)

    def note(self, text: str) -> None:
        """Say under the summary what the step assumed."""
        self.tally.note(text)

    def say(self, text: str) -> None:
        """Show a message now, on stderr."""
        self.session.streams.say(text)

    def fail(self, reason: str) -> None:
        """Go on to the end, but let nothing be committed."""
        self.tally.fail(reason)
        ending.mark(ending.FAULTY)

    def stdout(self, json_lines: bool = False) -> BinaryIO:
        """For a sink that prints something other than rows."""
        return self.session.streams.output(json_lines)

    def stage(self, output: Staged) -> None:
        """Have this output committed once every step has ended ok, and discarded otherwise."""
        self.staged.append(output)
        self.session.unsettled[id(output)] = output
        self.awaits(output)

    def awaits(self, output: Staged | None = None) -> None:
        """The step's rows count as loaded only once this output, or one to be named later, is committed."""
        for ctx in self.lineage():
            ctx.tally.uncommitted = True
            if output is not None:
                self.session.awaiting.setdefault(id(output), []).append(ctx.tally)

    def reads(self, identity: Hashable) -> None:
        """Name an input, so that no output replaces it before every step has ended ok."""
        self.session.inputs.add(identity)

    def commit(self) -> bool:
        """Commit what is staged so far, unless something has gone wrong, for later steps that need it."""
        sound = self.is_sound()
        if sound:
            self.session.settle(self.staged, commit=True)
        elif self.keeps_partial:
            self.session.commit_early(self.staged, self.note)
        if sound and self.parent is None:
            self.session.settle(self.session.over_inputs, commit=True)
        return sound

    def refuse_empty(self, target: str) -> None:
        """For a sink that got no rows and would replace data: that is how a failed download looks."""
        if (self.is_sound() or self.keeps_partial) and not self.session.keeps_rejections:
            raise Failure(f"no rows came, so {target} was left as it is. To empty it, add --allow-empty.")

    @property
    def missing_ok(self) -> bool:
        return any(ctx.settings.missing_ok for ctx in self.lineage())

    @property
    def keeps_partial(self) -> bool:
        return any(ctx.settings.keep_partial for ctx in self.lineage())

    def run(
        self,
        steps: Sequence[Step],
        batches: Iterable[Batch] | None = None,
        keep_numbers: bool = False,
        staged: list[Staged] | None = None,
    ) -> Generator[Batch, None, None]:
        """The rows of a nested pipeline, whose rejections count here.

        With `keep_numbers` its steps do not count rows afresh. With `staged` its outputs wait there.
        """
        from gratum_cli.engine.pipeline import execute

        contexts = [Context(step, self.session, self) for step in steps]
        for nested in contexts:
            nested.staged = self.staged if staged is None else staged
        return execute(contexts, batches, keep_numbers)

    def flush(self) -> None:
        """Pass on the rejections since the last call, in the order of their rows."""
        pending, self.pending = self.pending, Pending()
        kept, faults = sorted(pending.kept, key=itemgetter(0)), sorted(pending.faults, key=itemgetter(0))
        if kept and self.keeper:
            self.keeper(Lines([line for _, line in kept]))
        if not faults:
            return
        self.tally.show(faults)
        if self.tally.anything_faulty() and not self.session.is_worker:
            ending.mark(ending.FAULTY)
        early = [why for number, _, why in faults[:HOPELESS_ROWS] if number <= HOPELESS_ROWS]
        self._raised_at_start += sum(why.category == SCRIPT_ERROR for why in early)
        if early and self._raised_at_start >= HOPELESS_ROWS:
            raise Failure(f"stopped, because its first {HOPELESS_ROWS} rows all raised: {early[-1].reason}.")

    def _record(self, batch: Batch, rejections: list[Rejection], as_received: bool = True) -> None:
        self._count(Counter(rejection.category for rejection in rejections))
        self.pending.faults += [
            (number, batch.origin, rejection)
            for number, rejection in zip(batch.numbers, rejections)
            if self._is_fault(rejection.category)
        ]
        if self.keeper:
            rows = self._as_received(batch) if as_received else batch
            self.pending.kept += zip(batch.numbers, label(rows, rejections, self.settings.name))

    def _as_received(self, batch: Batch) -> Batch:
        """The same rows before the step changed them, if they are from the batch that came last."""
        if not self.received:
            return batch
        numbers = self.received.numbers
        repeated = not isinstance(numbers, range) and len(set(numbers)) < len(numbers)
        if repeated or not all(numbers[0] <= number <= numbers[-1] for number in batch.numbers):
            return batch
        return self.received.take([bisect_left(numbers, number) for number in batch.numbers])

    def is_sound(self) -> bool:
        return not self.session.upstream_faulty and not self.tally.anything_faulty()

    def _is_fault(self, category: str) -> bool:
        return category in FAULTS or self.tally.strict

    def _count(self, counts: Mapping[str, int]) -> None:
        faults = sum(count for category, count in counts.items() if self._is_fault(category))
        with self.session.lock:
            self.tally.add(counts, faults, kept=bool(self.keeper))
