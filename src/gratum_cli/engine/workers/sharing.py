"""Hands parts of a source's input to workers, and gives what they made of them in input order.

The source stays in charge. It reads a part itself whenever no worker delivers one that it can use, so
workers change nothing but the time.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any, TypeVar

from gratum_cli import ending
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.batches.remote import Render, as_json
from gratum_cli.engine.pipeline import StepContext
from gratum_cli.engine.step import Context, Fold, Hazard, Learning, PureMap, Step
from gratum_cli.engine.workers.cores import worker_count
from gratum_cli.engine.workers.head import Done, HeadTask, Part, Unreadable
from gratum_cli.engine.workers.pools import Cluster, Dispatcher, Processes, Results
from gratum_cli.errors import Failure

Item = TypeVar("Item")
_BYTES_AHEAD = 2**25  # of input, whose rows may wait in this process
_PART_BYTES, _FOLDED_PART_BYTES = 2**22, 2**25
_PATIENCE = 4  # after so many parts in a row came back, only one in `_RETRY` is sent
_RETRY = 16
_FEW_GROUPS, _GROUPS_A_WORKER = 2000, 8000


def sharing_of(ctx: Context) -> "Sharing | None":
    """For the reader at the start of a pipeline."""
    assert isinstance(ctx, StepContext)
    if ctx.pipeline and not (ctx.workers or ctx.session.is_worker or ctx.reading.audited):
        ctx.workers = Sharing(ctx.pipeline)
    sharing: Sharing | None = ctx.workers
    return sharing


class Sharing:
    """For the first of these steps, which reads the input."""

    def __init__(self, pipeline: Sequence[StepContext]) -> None:
        self._source = first = pipeline[0]
        self.cluster = first.reading.cluster
        self._steps = pipeline if first.reading.from_stdin else pipeline[1:]
        self._plan(lambda step: isinstance(step, PureMap | Learning))
        self._count = worker_count()
        self._dispatcher: Dispatcher | None = None
        self._offers = self._misses = 0

    def _plan(self, is_pure: Callable[[Step], bool]) -> None:
        """Which steps the workers run, and who takes their rows."""
        head = list(takewhile(lambda ctx: is_pure(ctx.step) and self._may_run(ctx), self._steps))
        rest = self._steps[len(head) :]
        folds = bool(rest) and isinstance(rest[0].step, Fold) and self._may_run(rest[0])
        self._head, self._fold = [*head, *rest[:folds]], rest[0].step if folds else None
        self._taker = rest[0] if rest and not folds else None
        around = list(self._source.lineage())[1:]
        self._prints = not rest and all(ctx.tally.stands_for_others for ctx in around)

    def _may_run(self, ctx: StepContext) -> bool:
        hazards = set(ctx.settings.hazards) - ({Hazard.EFFECTS} if self.cluster else set())
        return bool(ctx.settings.recipe) and not hazards

    @property
    def does_more_than_read(self) -> bool:
        return bool(self._head or self._prints or self._render)

    @property
    def folds(self) -> bool:
        return bool(self._fold)

    @property
    def part_bytes(self) -> int:
        sends_no_rows = self._fold and not any(ctx.keeper for ctx in self._head)
        is_large = sends_no_rows and None not in self._lessons()
        return _FOLDED_PART_BYTES if is_large else min(_PART_BYTES, _BYTES_AHEAD // self._ahead)

    @property
    def _ahead(self) -> int:
        return (self._dispatcher.size if self._dispatcher else self._count) + 2

    @property
    def _render(self) -> Render | None:
        if self._prints:
            return None if ending.reader_wants_frames() else as_json
        return self._taker.render if self._taker else None

    def results(self, offers: Iterable[tuple[Item, Part | None]]) -> Iterator[tuple[Item, Done | None]]:
        """Each item, with what a worker made of its part. Nothing is taken ahead of an item with no part."""
        under_way: deque[tuple[Item, Results | None]] = deque()
        for item, part in offers:
            under_way.append((item, self._submit(part) if part else None))
            while under_way and (not (part and self._dispatcher) or len(under_way) > self._ahead):
                yield self._collect(*under_way.popleft())
        while under_way:
            yield self._collect(*under_way.popleft())

    def accept(self, done: Done) -> Iterator[Batch]:
        """The batches that the source gives in place of the part's rows."""
        self._misses = 0
        for note in done.notes:
            self._source.note(note)
        if isinstance(self._fold, Fold):
            self._fold.partial.merge(done.folded)
        done.batches.reverse()
        while done.batches:
            yield done.batches.pop()

    def _submit(self, part: Part) -> Results | None:
        self._offers += 1
        if (self._count == 1 and not self.cluster) or (self._misses >= _PATIENCE and self._offers % _RETRY):
            return None
        if isinstance(self._fold, Fold) and not self._groups_repeat(len(self._fold.partial)):
            return None
        if not self._dispatcher and None in self._lessons():
            if self._offers > _PATIENCE:  # few rows reach that step, so the workers do without it
                self._plan(lambda step: isinstance(step, PureMap))
            return None
        try:
            self._dispatcher = self._dispatcher or self._start()
        except OSError:  # there is no room for another process
            self._count = 1
            return None
        return self._dispatcher.submit((part, self._render))

    def _groups_repeat(self, groups: int) -> bool:
        """Each part has to make its groups anew, and to merge one costs as much as to add three rows here."""
        most = min(self._head[-1].tally.received // 3, _GROUPS_A_WORKER * (self._ahead - 2))
        return groups <= max(_FEW_GROUPS, most)

    def _lessons(self) -> list[Any]:
        return [ctx.step.lesson() if isinstance(ctx.step, Learning) else () for ctx in self._head]

    def _start(self) -> Dispatcher:
        task = HeadTask(
            [ctx.settings.recipe for ctx in self._head if ctx.settings.recipe],
            self._lessons(),
            [bool(ctx.keeper) for ctx in self._head],
            [ctx.missing_ok for ctx in self._head],
            self._source.reading.wanted,
        )
        pool = (
            Cluster(task, None, self.cluster) if self.cluster else Processes(task, self._count, may_fork=True)
        )
        return Dispatcher(pool, ahead=pool.size + 3)

    def _collect(self, item: Item, results: Results | None) -> tuple[Item, Done | None]:
        if results is None:
            return item, None
        self._misses += 1
        try:
            (done,) = results
        except Failure:
            if self.cluster:
                raise
            return item, None  # the worker died
        if isinstance(done, Unreadable) and self.cluster:
            self._source.note(f"the cluster's workers do not see {done} as it is here, so it was read here")
        return item, done if isinstance(done, Done) and self._fields_came(done) else None

    def _fields_came(self, done: Done) -> bool:
        """A step must see rows itself until it has seen each field that it needs."""
        steps = [*self._head, *([self._taker] if self._taker and self._taker.render else [])]
        return all(ctx.watch.is_satisfied for ctx in steps[: done.reached])

    def close(self) -> None:
        if self._dispatcher:
            self._dispatcher.close()
