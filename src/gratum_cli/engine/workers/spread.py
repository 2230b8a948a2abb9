"""Hands a step's batches to a pool, and gives the results in input order."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.field_watch import FieldWatch
from gratum_cli.engine.pipeline import StepContext
from gratum_cli.engine.step import Batches, Context, Step
from gratum_cli.engine.workers.pools import Cluster, Dispatcher, Pool, Processes, Results, Threads
from gratum_cli.engine.workers.task import Kept, MissingField, Report, StepTask
from gratum_cli.errors import UsageError


@dataclass
class Spread(Step):
    """Runs another step in workers."""

    local: Step
    jobs: int | None
    cluster: str | None
    by_row: bool  # each row is a task, for steps that do much with one
    waits: bool  # the work is mostly waiting, so threads will do

    def run(self, batches: Batches, ctx: Context) -> Batches:
        assert isinstance(ctx, StepContext) and self.settings.recipe
        allowed = bool(ctx.tally.allowance or ctx.tally.allowed_above)
        task = StepTask(partial(_local_step, self.settings.recipe), bool(ctx.keeper), ctx.missing_ok, allowed)
        pool = self._start_pool(task, ctx)
        ahead = (8 if self.by_row else 2) * pool.size
        with closing(Dispatcher(pool, ahead)) as workers:
            yield from _spread(batches, ctx, workers, ahead, self.by_row)

    def _start_pool(self, task: StepTask, ctx: StepContext) -> Pool:
        if self.cluster is not None:
            return Cluster(task, self.jobs, self.cluster)
        return Threads(task, self.jobs or 1, ctx.session) if self.waits else Processes(task, self.jobs or 1)


def _local_step(recipe: Callable[[], Step]) -> Step:
    spread = recipe()
    assert isinstance(spread, Spread)
    spread.local.settings = spread.settings
    return spread.local


def _spread(batches: Batches, ctx: StepContext, workers: Dispatcher, ahead: int, by_row: bool) -> Batches:
    under_way: deque[Results] = deque()
    try:
        with _Collector(ctx) as collector:
            for batch in batches:
                for part in _parts(batch, len(batch) if by_row else workers.size):
                    under_way.append(workers.submit(part))
                    if len(under_way) > ahead:
                        yield from collector.collect(under_way.popleft())
                while under_way and ctx.inputs.would_wait():  # a live stream
                    yield from collector.collect(under_way.popleft())
            while under_way:
                yield from collector.collect(under_way.popleft())
    finally:
        for results in under_way:
            results.close()


def _parts(batch: Batch, count: int) -> Iterator[Batch]:
    size = -(-len(batch) // (count or 1)) or 1
    return (batch.take(range(len(batch))[start : start + size]) for start in range(0, len(batch) or 1, size))


class _Collector:
    """Merges what the workers report into the step's own account."""

    def __init__(self, ctx: StepContext) -> None:
        self._ctx = ctx
        self._watches: list[FieldWatch] = []

    def collect(self, results: Results) -> Batches:
        ctx, missing = self._ctx, None
        with closing(results):
            for result in results:
                if isinstance(result, Report):
                    self._absorb(result)
                    break
                if isinstance(result, MissingField):
                    settled = self._watches and not self._missing_field()  # by the rows of other workers
                    missing = None if settled else result.error
                elif not isinstance(result, Kept):
                    ctx.session.report_missing(self, missing)
                    missing = None
                    yield result
                elif ctx.keeper:
                    ctx.keeper(result.rows)

    def _absorb(self, result: Report) -> None:
        ctx = self._ctx
        ctx.outputs.pending += result.staged
        ctx.tally.absorb(result.tally)
        ctx.pending.extend(result.pending)
        ctx.flush()
        for total, part in zip(self._watches, result.watches):
            total.absorb(part)
        self._watches += result.watches[len(self._watches) :]
        ctx.session.report_missing(self, self._missing_field())

    def _missing_field(self) -> str | None:
        return next(filter(None, (watch.error() for watch in self._watches)), None)

    def __enter__(self) -> "_Collector":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind in (None, GeneratorExit) and (missing := self._ctx.session.missing_fields.get(self)):
            raise UsageError(missing)
