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
from gratum_cli.engine.workers.crews import Crew
from gratum_cli.engine.workers.task import Kept, Report, Result, Task

Results = Queue[Result | BaseException]
_RESULTS_AHEAD = 4  # of one task


def spread(batches: Batches, ctx: Context, hire: Callable[[Task], Crew], by_row: bool) -> Batches:
    """`by_row` makes each row a task, for steps that do much with one."""
    assert ctx.step.recipe
    missing_ok = any(outer.settings.missing_ok for outer in ctx.lineage())
    allowed = bool(ctx.tally.allowance or ctx.tally.allowed_above)
    task = Task(ctx.step.recipe, bool(ctx.keeper), missing_ok, allowed)
    watches: list[FieldWatch] = []
    with closing(hire(task)) as crew, closing(_Dispatcher(crew)) as dispatcher:
        under_way: deque[Results] = deque()
        for batch in batches:
            for part in _parts(batch, len(batch) if by_row else crew.size):
                under_way.append(dispatcher.submit(part))
                if len(under_way) > (8 if by_row else 2) * crew.size:
                    yield from _collect(under_way.popleft(), ctx, watches)
            while under_way and ctx.session.streams.input_waits():  # a live stream is not held back
                yield from _collect(under_way.popleft(), ctx, watches)
        while under_way:
            yield from _collect(under_way.popleft(), ctx, watches)
    for watch in watches:
        watch.end()


def _parts(batch: Batch, count: int) -> Iterator[Batch]:
    size = -(-len(batch) // (count or 1)) or 1
    return (batch.take(range(len(batch))[start : start + size]) for start in range(0, len(batch) or 1, size))


def _collect(results: Results, ctx: Context, watches: list[FieldWatch]) -> Batches:
    while not isinstance(result := results.get(), Report):
        if isinstance(result, BaseException):
            raise result
        if not isinstance(result, Kept):
            yield result
        elif ctx.keeper:
            ctx.keeper(result.rows)
    ctx.staged += result.staged
    ctx.tally.absorb(result.tally)
    ctx.pending.extend(result.pending)
    ctx.flush()
    for total, part in zip(watches, result.watches):
        total.absorb(part)
    watches += result.watches[len(watches) :]


class _Dispatcher:
    """Daemon threads, unlike an executor's, do not keep a failed step waiting for a slow request."""

    def __init__(self, crew: Crew) -> None:
        self._crew, self._closed = crew, False
        self._tasks: SimpleQueue[tuple[Batch, Results] | None] = SimpleQueue()
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(crew.size)]
        self._uncollected: deque[Results] = deque(maxlen=16 * crew.size)
        for thread in self._threads:
            thread.start()

    def submit(self, batch: Batch) -> Results:
        results: Results = Queue(_RESULTS_AHEAD)
        self._uncollected.append(results)
        self._tasks.put((batch, results))
        return results

    def close(self) -> None:
        self._closed = True
        for _ in self._threads:
            self._tasks.put(None)
        for results in self._uncollected:
            while not results.empty():
                _discard(results.get())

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
        _discard(result)
        return False


def _discard(result: Result | BaseException) -> None:
    for output in result.staged if isinstance(result, Report) else ():
        output.discard()
