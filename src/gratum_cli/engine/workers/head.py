"""What a worker does with a part of a source's input: it reads it, and runs the head of the pipeline on it.

It cannot know the positions of its rows. So it judges nothing, and only records what each step did. The step
itself plays that back in its turn. Where anything else happens, the worker gives the part back.
"""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple, NoReturn, Protocol

from gratum_cli.engine.account import Account
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.batches.remote import Remote, Render
from gratum_cli.engine.pipeline import StepContext, fields_of
from gratum_cli.engine.rejections import Rejection
from gratum_cli.engine.session import Session
from gratum_cli.engine.step import Context, Fold, Learning, Scan, Source, Step

MAX_HELD_CELLS = 2**22  # of what a worker holds for one part, where rows multiply
MAX_HELD_BYTES = 2**25


class Part(Protocol):
    """Some of a source's input, which can be pickled."""

    def read(self, ctx: Context, memo: dict[Any, Any]) -> Generator[Batch, None, Any]:
        """Its rows. What it returns is for the source. `memo` lasts from one part to the next."""


class GiveBack(Exception):
    """The source must read this part itself."""


class Unreadable(GiveBack):
    """The worker does not see the same file."""


@dataclass
class Trace:
    """What a step did with one batch."""

    counts: Counter[str] = field(default_factory=Counter)  # of the rejections whose rows nobody needs
    rejected: list[tuple[Batch, list[Rejection]]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    given: list[Batch] = field(default_factory=list)

    def play(self, batch: Batch, ctx: Account) -> list[Batch]:
        ctx.count_rejected(self.counts)
        for rows, rejections in self.rejected:
            rows = rows.numbered([batch.numbers[number - 1] for number in rows.numbers])
            ctx.record(rows, rejections, as_received=False)
        for note in self.notes:
            ctx.note(note)
        return self.given


class Done(NamedTuple):
    batches: list[Batch]
    report: Any  # from the part
    notes: list[str]  # the source's
    reached: int  # how many steps got rows, the one after the head too
    folded: Any  # the partial result of the last step


class _Recorder(StepContext):
    def __init__(self, step: Step, session: Session, keeps: bool) -> None:
        super().__init__(step, session)
        self.keeper = (lambda batch: None) if keeps else None
        self.trace = Trace()

    def count_rejected(self, counts: Mapping[str, int]) -> None:
        if not self.step.takes_rows:
            raise GiveBack
        self.trace.counts.update(counts)

    def record(self, batch: Batch, rejections: list[Rejection], as_received: bool = True) -> None:
        if not self.step.takes_rows:
            raise GiveBack
        rows = self._as_received(batch) if self.keeper else batch.with_lines(b"{}\n" * len(batch))
        self.trace.rejected.append((rows, rejections))

    def note(self, text: str) -> None:
        self.trace.notes.append(text)

    def _give_back(self, *_: Any, **__: Any) -> NoReturn:
        raise GiveBack

    say = warn = fail = exit_with = run = count_read = _give_back


@dataclass(frozen=True)
class HeadTask:
    recipes: Sequence[Callable[[], Step]]
    lessons: Sequence[Any]  # for the steps that are `Learning`
    keeping: Sequence[bool]  # whether each step's rejected rows are kept
    missing_ok: Sequence[bool]
    wanted: Sequence[str]  # the fields that the whole pipeline needs

    def prepare(self) -> "_Head":
        return _Head(self)

    def perform(
        self, head: "_Head", work: tuple[Part, Render | None], session: Session
    ) -> Iterator[Done | GiveBack]:
        try:
            yield head.work(*work, session)
        except Exception as error:  # it comes again in the source's process, in its turn and with its place
            yield error if isinstance(error, GiveBack) else GiveBack()


class _Head:
    def __init__(self, task: HeadTask) -> None:
        self._task, self._steps = task, [recipe() for recipe in task.recipes]
        for step, missing_ok in zip(self._steps, task.missing_ok):
            step.settings.missing_ok = missing_ok
        self._memo: dict[Any, Any] = {}
        self._source: _Recorder | None = None

    def _start(self, session: Session) -> _Recorder:
        session.is_worker = True
        source = _Recorder(Source(lambda ctx: ()), session, keeps=False)
        source.reading.wanted = self._task.wanted
        self._contexts = list(map(_Recorder, self._steps, repeat(session), self._task.keeping))
        for step, lesson, ctx in zip(self._steps, self._task.lessons, self._contexts):
            if isinstance(step, Learning):
                step.learn(lesson)
            if isinstance(step, Scan):
                step.start(ctx)
        return source

    def work(self, part: Part, render: Render | None, session: Session) -> Done:
        source = self._source = self._source or self._start(session)
        source.trace, source.inputs.upstream_faulty = Trace(), False
        self._render, self._reached, self._held = render, 0, 0.0
        try:
            batches, report = _collected(part.read(source, self._memo), partial(self._through, 0))
        finally:
            last = self._steps[-1] if self._steps else None
            folded = last.partial.release() if isinstance(last, Fold) else None
        return Done(batches, report, source.trace.notes, self._reached, folded)

    def _through(self, depth: int, batch: Batch) -> Batch:
        """The batch as the step at this depth is to get it."""
        batch = batch.numbered(range(1, len(batch) + 1))
        self._reached = max(self._reached, depth + bool(batch))
        if depth == len(self._steps):
            return self._held_back(self._render(batch) if self._render else batch)
        step, ctx = self._steps[depth], self._contexts[depth]
        ctx.trace, ctx.received = Trace(), batch
        batch.load(fields_of([step]))
        if isinstance(step, Scan):
            made = step.each(batch, ctx)
            parts = [made] if isinstance(made, Batch) else made
            ctx.trace.given = [self._through(depth + 1, part) for part in parts]
        elif isinstance(step, Fold):
            step.partial.add(batch, ctx)
        ctx.trace.rejected = [(self._held_back(rows), why) for rows, why in ctx.trace.rejected]
        trace, ctx.trace, ctx.received = ctx.trace, Trace(), None
        return Remote(len(batch), trace)

    def _held_back(self, batch: Batch) -> Batch:
        """Without the columns that were decoded, and within the memory that a worker may take."""
        if batch.has_header:
            self._held += len(batch) * len(batch.names()) / MAX_HELD_CELLS
        elif isinstance(batch, Remote):
            self._held += 16 * len(batch) / MAX_HELD_CELLS
        else:
            batch = batch.with_lines(batch.json())
            self._held += len(batch.json()) / MAX_HELD_BYTES
        if self._held > 1:
            raise GiveBack
        return batch


def _collected(
    batches: Generator[Batch, None, Any], work: Callable[[Batch], Batch]
) -> tuple[list[Batch], Any]:
    done: list[Batch] = []
    while True:
        try:
            batch = next(batches)
        except StopIteration as end:
            return done, end.value
        done.append(work(batch))
