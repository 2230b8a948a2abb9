"""Hands a step's batches to a crew, and gives the results in input order."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from queue import Full, Queue, SimpleQueue

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.context import Context
from gratum_cli.engine.field_watch import FieldWatch
from gratum_cli.engine.step import Batches
from gratum_cli.engine.workers.pools import Crew
from gratum_cli.engine.workers.task import Doubt, Kept, Report, Result, Task
from gratum_cli.errors import UsageError

Results = Queue[Result | BaseException]
_RESULTS_AHEAD = 4  # of one task


def spread(batches: Batches, ctx: Context, hire: Callable[[Task], Crew], by_row: bool) -> Batches:
    """`by_row` makes each row a task, for steps that do much with one."""
    assert ctx.step.recipe
    allowed = bool(ctx.tally.allowance or ctx.tally.allowed_above)
    task = Task(ctx.step.recipe, bool(ctx.keeper), ctx.missing_ok, allowed)
    collector = _Collector(ctx)
    with closing(hire(task)) as crew, closing(_Dispatcher(crew)) as dispatcher, collector:
        under_way: deque[Results] = deque()
        for batch in batches:
            for part in _parts(batch, len(batch) if by_row else crew.size):
                under_way.append(dispatcher.submit(part))
                if len(under_way) > (8 if by_row else 2) * crew.size:
                    yield from collector.collect(under_way.popleft())
            while under_way and any(waits() for waits in ctx.session.inputs_wait):  # a live stream
                yield from collector.collect(under_way.popleft())
        while under_way:
            yield from collector.collect(under_way.popleft())


def _parts(batch: Batch, count: int) -> Iterator[Batch]:
    size = -(-len(batch) // (count or 1)) or 1
    return (batch.take(range(len(batch))[start : start + size]) for start in range(0, len(batch) or 1, size))


class _Collector:
    """Merges what the workers report into the step's own account."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._watches: list[FieldWatch] = []

    def collect(self, results: Results) -> Batches:
        ctx, doubt = self._ctx, None
        while not isinstance(result := results.get(), Report):
            if isinstance(result, BaseException):
                raise result
            if isinstance(result, Doubt):
                settled = self._watches and not self._doubt()  # by the rows of other workers
                doubt = None if settled else result.error
            elif not isinstance(result, Kept):
                ctx.session.doubt(self, doubt)
                doubt = None
                yield result
            elif ctx.keeper:
                ctx.keeper(result.rows)
        ctx.staged += result.staged
        ctx.tally.absorb(result.tally)
        ctx.pending.extend(result.pending)
        ctx.flush()
        for total, part in zip(self._watches, result.watches):
            total.absorb(part)
        self._watches += result.watches[len(self._watches) :]
        ctx.session.doubt(self, self._doubt())

    def _doubt(self) -> str | None:
        return next(filter(None, (watch.doubt() for watch in self._watches)), None)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, *_: object) -> None:
        if kind in (None, GeneratorExit) and (doubt := self._ctx.session.doubts.get(self)):
            raise UsageError(doubt)


class _Dispatcher:
    """Daemon threads, unlike an executor's, do not keep a failed step waiting for a slow request."""

    def __init__(self, crew: Crew) -> None:
        self._crew, self._closed = crew, False
        self._tasks: SimpleQueue[tuple[Batch, Results] | None] = SimpleQueue()
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(crew.size)]
        for thread in self._threads:
            thread.start()

    def submit(self, batch: Batch) -> Results:
        results: Results = Queue(_RESULTS_AHEAD)
        self._tasks.put((batch, results))
        return results

    def close(self) -> None:
        self._closed = True
        for _ in self._threads:
            self._tasks.put(None)

    def _work(self) -> None:
        while (task := self._tasks.get()) and not self._closed:
            batch, results = task
            try:
                for result in self._crew.perform(batch):
                    if not self._hand_over(result, results):
                        return
            except BaseException as error:
                self._hand_over(error, results)

    def _hand_over(self, result: Result | BaseException, results: Results) -> bool:
        while not self._closed:
            with suppress(Full):
                results.put(result, timeout=0.1)
                return True
        return False
