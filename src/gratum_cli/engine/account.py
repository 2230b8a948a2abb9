"""The context of a running step: its account, and the rejections that wait to be kept or shown."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import itemgetter, not_
from time import perf_counter

from gratum_cli import ending
from gratum_cli.engine.batches import Batch, Lines
from gratum_cli.engine.batches.selection import count_set
from gratum_cli.engine.commits.outputs import Outputs
from gratum_cli.engine.field_watch import FieldWatch
from gratum_cli.engine.rejections import (
    FAULTS,
    IGNORE_ROW,
    INVALID_FORMAT,
    SCRIPT_ERROR,
    Fault,
    Rejection,
    label,
)
from gratum_cli.engine.secrets import redact
from gratum_cli.engine.session import Session
from gratum_cli.engine.step import Context, Counts, Reading, Step, Verdict
from gratum_cli.engine.tally import Tally
from gratum_cli.errors import Failure
from gratum_cli.values.data_types import Types

HOPELESS_ROWS = 50


class Pending:
    """Rejections that are counted, but not yet kept or shown. Each starts with its row's number."""

    def __init__(self) -> None:
        self.kept: list[tuple[int, bytes]] = []
        self.faults: list[Fault] = []

    def extend(self, other: "Pending") -> None:
        self.kept += other.kept
        self.faults += other.faults


class Account(Context):
    """All of a context but `run` and `types`, which need the pipeline."""

    def __init__(self, step: Step, session: Session, parent: "Account | None" = None) -> None:
        self.step, self.settings, self.session, self.parent = step, step.settings, session, parent
        around = list(self.lineage())
        self.name = step.settings.name
        self.quiet = any(ctx.settings.quiet for ctx in around)
        self.missing_ok = any(ctx.settings.missing_ok for ctx in around)
        self.keeps_partial: bool = any(ctx.settings.keep_partial for ctx in around)
        self.tally: Tally = Tally(step, parent.tally if parent else None, session.allowance)
        self.keeper: Callable[[Batch], None] | None = parent.keeper if parent else session.keep
        self.reading = Reading(audited=any(ctx.tally.strict for ctx in around), cluster=session.cluster)
        self.inputs = session.inputs
        self.outputs = Outputs(
            session.streams.output,
            session.signals,
            one_of_many=bool(parent and parent.outputs.one_of_many),
            pending=parent.outputs.pending if parent else session.staged,
            _staging=session.staging,
            _receipts=[ctx.tally.receipt for ctx in around],
            _is_sound=self.is_sound,
            _keeps_partial=self.keeps_partial,
            _may_be_empty=session.keeps_rejections,
            _note=self.note,
        )
        self.received: Batch | None = None
        self.open_watches: list[FieldWatch] | None = None  # in a worker: those of a chain that goes on
        self.given_types: Callable[[], Types] = dict
        self.nested_types: list[Callable[[], Types]] = []
        self.pending = Pending()
        self._raised_at_start = 0

    def lineage(self) -> Iterator["Account"]:
        """This step, and those that it is nested in."""
        yield self
        if self.parent:
            yield from self.parent.lineage()

    def keep(self, batch: Batch, mask: Iterable[int], reason: str, category: str = IGNORE_ROW) -> Batch:
        flags = bytes(mask)
        if count := len(flags) - count_set(flags):
            if self.keeper or self._is_fault(category):
                self.record(batch.keep(map(not_, flags)), [Rejection(category, reason)] * count)
            else:
                self.count_rejected({category: count})
        return batch.keep(flags)

    def reject(self, batch: Batch, rejections: Mapping[int, Rejection]) -> Batch:
        if rejections:
            self.record(batch.take(list(rejections)), list(rejections.values()))
        return batch.without(rejections)

    def reject_text(
        self, text: str, number: int, reason: str, origin: str | None = None, category: str = INVALID_FORMAT
    ) -> None:
        self.tally.received += 1
        place = {self.reading.source_field: origin and redact(origin), self.reading.line_field: number}
        row = {"raw": text} | {field: value for field, value in place.items() if field is not None}
        batch = Lines.of([row]).numbered([number], origin)
        self.record(batch, [Rejection(category, reason)], as_received=False)

    def note(self, text: str) -> None:
        self.tally.note(text)

    def say(self, text: str) -> None:
        self.session.streams.say(text)

    def warn(self, text: str) -> None:
        command = next(filter(None, (ctx.settings.command for ctx in self.lineage())))
        self.say(f"gratum {command}: {text}")

    def fail(self, reason: str) -> None:
        self.tally.fail(reason)
        if not self.session.is_isolated:
            ending.mark(ending.FAULTY)

    def exit_with(self, status: int) -> None:
        self.tally.status = status

    def count_read(self, rows: int) -> None:
        self.tally.received += rows
        self.tally.has_input = True

    @property
    def counts(self) -> Counts:
        return Counts(self.tally.read, self.tally.loaded, self.tally.rejected)

    def audit(self, listener: Callable[[Sequence[Fault]], None], show_values: bool) -> None:
        self.tally.strict, self.tally.discreet, self.tally.listener = True, not show_values, listener

    def verdict(self) -> Verdict:
        self.flush()
        tally = self.tally
        allowance = next((ctx.tally.allowance for ctx in self.lineage() if ctx.tally.allowance), None)
        return Verdict(
            [why for _, why in tally.complaints()],
            bool(allowance and allowance.allows(tally.faults, tally.read)),
            self.inputs.upstream_faulty,
            tally.anything_faulty(),
            allowance,
        )

    @contextmanager
    def resumed(self, timed: bool = True) -> Iterator[None]:
        start = perf_counter()
        try:
            yield
        except Failure as failure:
            failure.command = self.settings.command
            raise
        finally:
            self.tally.seconds += (perf_counter() - start) * timed

    def flush(self) -> None:
        """Pass on the rejections since the last call, in the order of their rows."""
        pending, self.pending = self.pending, Pending()
        kept, faults = sorted(pending.kept, key=itemgetter(0)), sorted(pending.faults, key=itemgetter(0))
        if kept and self.keeper:
            self.keeper(Lines([line for _, line in kept]))
        if not faults:
            return
        self.tally.show(faults)
        if self.tally.anything_faulty() and not (self.session.is_worker or self.session.is_isolated):
            ending.mark(ending.FAULTY)
        early = [why for number, _, why in faults[:HOPELESS_ROWS] if number <= HOPELESS_ROWS]
        self._raised_at_start += sum(why.category == SCRIPT_ERROR for why in early)
        if early and self._raised_at_start >= HOPELESS_ROWS:
            raise Failure(f"stopped, because its first {HOPELESS_ROWS} rows all raised: {early[-1].reason}.")

    def record(self, batch: Batch, rejections: list[Rejection], as_received: bool = True) -> None:
        self.count_rejected(Counter(rejection.category for rejection in rejections))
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
        upstream_faulty = self.inputs.upstream_faulty and not self.session.keeps_rejections
        return not upstream_faulty and not self.tally.anything_faulty()

    def _is_fault(self, category: str) -> bool:
        return category in FAULTS or self.tally.strict

    def count_rejected(self, counts: Mapping[str, int]) -> None:
        faults = sum(count for category, count in counts.items() if self._is_fault(category))
        with self.session.staging.lock:
            self.tally.add(counts, faults, kept=bool(self.keeper))
