"""Runs steps in a row: counts their rows, checks their fields, keeps their rejections and ends them."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from itertools import pairwise
from time import perf_counter
from typing import Any

from gratum_cli.engine.account import Account
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.batches.remote import Render, Renderable
from gratum_cli.engine.commits.trail import Followed, Trail
from gratum_cli.engine.field_watch import FieldWatch
from gratum_cli.engine.nesting.in_turn import InTurn
from gratum_cli.engine.passing import forgets
from gratum_cli.engine.step import Scan, Sink, Step
from gratum_cli.errors import Abandoned, Failure, Interrupted, ReaderGone, as_failure
from gratum_cli.values.data_types import Types

Stream = Generator[Batch, None, None]


class StepContext(Account):
    trails: Sequence[Trail] = ()  # of the steps above it whose rows are followed
    watch: FieldWatch
    render: Render | None = None  # what a sink has asked workers to do
    pipeline: Sequence["StepContext"] = ()  # the steps of which it is the first, if it reads their input
    workers: Any = None  # its `Sharing`, once it has met large input
    waiting: Callable[[], AbstractContextManager[None]] = nullcontext  # entered while it waits for input

    def flush(self) -> None:
        for trail in self.trails if self.pending.faults else ():
            trail.reject(self, [number for number, _, _ in self.pending.faults])
        super().flush()

    def run(
        self, steps: Sequence[Step], batches: Iterable[Batch] | None = None, keep_numbers: bool = False
    ) -> Stream:
        if isinstance(self.step, InTurn) and self.step.cluster and not self.session.cluster:
            from gratum_cli.engine.workers.pools import connect

            connect(self.step.cluster).close()  # a wrong address must fail, however small the input is
            self.session.cluster = self.step.cluster
        contexts = [StepContext(step, self.session, self) for step in steps]
        contexts[0].given_types = self.types if batches is not None else dict
        if self.step.types is not forgets:
            self.nested_types.append(contexts[-1].result_types)
        return execute(contexts, batches, keep_numbers)

    def types(self) -> Types:
        return self.given_types()

    def result_types(self) -> Types:
        return {**self.step.types(self.types(), [made() for made in self.nested_types]), **self.reading.types}


def execute(
    contexts: Sequence[StepContext], batches: Iterable[Batch] | None = None, keep_numbers: bool = False
) -> Stream:
    """The rows of the last step. With no `batches`, a first step that takes rows reads stdin.

    Closing the result stops the steps in good order; throwing into it abandons them.
    """
    first = contexts[0]
    first.reading.wanted = fields_of([ctx.step for ctx in contexts])
    for above, ctx in pairwise(contexts):
        ctx.given_types = above.result_types
    for ctx in contexts:
        ctx.session.staging.keeps_partial |= ctx.settings.keep_partial
        ctx.tally.sees_part = keep_numbers or ctx.session.is_worker
        if ctx.settings.stats:
            ctx.session.stats.append(ctx.tally)
    _lay_trails(contexts, takes_rows=batches is not None)
    with ExitStack() as running:
        from_stdin = batches is None and first.step.takes_rows and not first.tally.stands_for_others
        first.reading.from_stdin = from_stdin
        first.pipeline = contexts if from_stdin or not first.step.takes_rows else ()
        running.callback(lambda: first.workers and first.workers.close())
        if from_stdin:
            batches = running.enter_context(ending_with(first.session.streams.rows(first)))
        for index, ctx in enumerate(contexts):
            run = _StepRun(ctx, contexts[:index], keep_numbers, renumber=bool(index) or not from_stdin)
            batches = running.enter_context(ending_with(run.outputs(batches)))
        for batch in batches or ():  # noqa: UP028 (`yield from` would close only the last step)
            yield batch
    if first.parent:
        first.parent.tally.nested_rows += max(ctx.tally.read for ctx in contexts)


def _lay_trails(contexts: Sequence[StepContext], takes_rows: bool) -> None:
    parent = contexts[0].parent
    trails = parent.trails if takes_rows and isinstance(parent, StepContext) else ()
    for ctx in contexts:
        ctx.trails = trails
        if isinstance(ctx.step, Followed):
            ctx.step.trail.begin(ctx, contexts)
            trails = [*trails, ctx.step.trail]


def fields_of(steps: Sequence[Step]) -> list[str]:
    return list(dict.fromkeys(field for step in steps for field in (*step.needs, *step.touches)))


@contextmanager
def ending_with(batches: Iterable[Batch]) -> Iterator[Iterator[Batch]]:
    """Let a generator clean up, and tell it whether that is after a failure."""
    stream = iter(batches)
    try:
        yield stream
    except GeneratorExit:
        raise
    except BaseException:
        if isinstance(stream, Generator):
            with suppress(Abandoned, Exception):
                stream.throw(Abandoned())
        raise
    finally:
        if isinstance(stream, Generator):
            stream.close()


class _StepRun:
    def __init__(
        self, ctx: StepContext, above: Sequence[StepContext], in_chain: bool, renumber: bool
    ) -> None:
        self.ctx, self.above, self.renumber = ctx, above, renumber and not in_chain
        exempt = ctx.missing_ok or ctx.tally.stands_for_others
        shared = ctx.parent.open_watches if ctx.parent and in_chain else None
        self.sees_part = shared is not None
        self.watch = ctx.watch = FieldWatch(
            () if exempt else ctx.step.needs,
            None if self.sees_part else ctx.warn,
            ctx.settings.label,
            ctx.step.patterns,
        )
        if shared is not None:
            shared.append(self.watch)
        self.partial = isinstance(ctx.step, Sink) and ctx.keeps_partial
        self.cut_short: BaseException | None = None
        self._since = 0.0
        self._took_all = False

    def outputs(self, batches: Iterable[Batch] | None) -> Stream:
        ctx = self.ctx
        try:
            self._resume()
            if ctx.settings.stats:
                open(ctx.settings.stats, "ab").close()  # a wrong path must fail before anything is committed
            with _keeping_rejections(ctx), self._stopping_above(batches), self._committing_partial():
                # Only `run` takes rows and is given none: its first step then reads stdin itself.
                inputs: Any = None if batches is None else self._inputs(batches)
                if inputs and (isinstance(ctx.step, Sink) or ctx.step.asks_workers):
                    inputs = Renderable(inputs, lambda render: setattr(ctx, "render", render))
                with ending_with(ctx.step.run(inputs, ctx)) as outputs, suppress(ReaderGone):
                    try:
                        for batch in outputs:
                            self._give(batch)
                            with self._paused():
                                yield batch
                        for trail in ctx.trails:
                            trail.end(ctx, self._took_all)
                    except GeneratorExit:
                        for batch in outputs if ctx.step.drains else ():
                            self._give(batch)
                self._check_fields()
            ctx.tally.finished = True
        except (Exception, SystemExit) as error:
            failure = as_failure(error)
            failure.command = failure.command or ctx.settings.command
            raise failure from failure.__cause__
        finally:
            self._pause()
            ctx.tally.end()

    @contextmanager
    def _stopping_above(self, batches: Iterable[Batch] | None) -> Iterator[None]:
        """The step above ends as soon as this one does, and so lets go of its files and locks."""
        with ending_with(batches if self.above and batches else ()):
            yield
            self._pause()
        self._resume()

    def _give(self, batch: Batch) -> None:
        self.ctx.flush()
        self.ctx.tally.given += len(batch)

    def _inputs(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        ctx, upstream = self.ctx, iter(batches)
        fields = fields_of([ctx.step])
        while (batch := self._pull(upstream)) is not None:
            start = ctx.tally.received + 1
            if self.renumber:
                for trail in ctx.trails:
                    trail.take(ctx, batch, self.above[-1] if self.above else None)
                batch = batch.numbered(range(start, start + len(batch)))
            ctx.tally.received += len(batch)
            batch.load(fields)
            ctx.reading.knows_columns = batch.has_header and self._columns_known()
            self.watch.see(batch, ctx.reading.knows_columns)
            ctx.session.report_missing(self.watch, self.watch.error())
            ctx.received = batch
            yield batch
            ctx.received = None
            ctx.flush()
        self._took_all = True
        self._check_fields()

    def _pull(self, upstream: Iterator[Batch]) -> Batch | None:
        with self._paused(), self.ctx.waiting():
            if not self.partial:
                return next(upstream, None)
            try:
                with self.ctx.session.signals.shield(on=False):
                    return next(upstream, None)
            except BaseException as error:
                self.cut_short = error
                return None

    @contextmanager
    def _committing_partial(self) -> Iterator[None]:
        """With --keep-partial a sink takes any end of its input for the end, and commits by itself."""
        if not self.partial:
            yield
            return
        ctx = self.ctx
        with ctx.session.signals.shield(), ctx.outputs.apart():
            try:
                yield
                failed = self.cut_short or not ctx.is_sound()
                ctx.session.staging.commit_early(ctx.outputs.pending, ctx.note if failed else None)
            finally:
                ctx.outputs.discard()
                if self.cut_short:
                    raise self.cut_short

    def _check_fields(self) -> None:
        if not self.sees_part:
            self.watch.end()

    def _columns_known(self) -> bool:
        source, *between = self.above or [self.ctx]
        return source.reading.fixed_columns and all(isinstance(ctx.step, Scan) for ctx in between)

    def _resume(self) -> None:
        self._since = perf_counter()

    def _pause(self) -> None:
        self.ctx.tally.seconds += perf_counter() - self._since

    @contextmanager
    def _paused(self) -> Iterator[None]:
        """Time spent in other steps is not this step's."""
        self._pause()
        try:
            yield
        finally:
            self._resume()


@contextmanager
def _keeping_rejections(ctx: StepContext) -> Iterator[None]:
    """Run the step's --on-reject pipeline, which completes even when the step fails."""
    if not ctx.settings.on_reject:
        try:
            yield
        finally:
            ctx.flush()
        return
    from gratum_cli.engine.nesting.feed import Feed

    # A session of its own: the step's faults must not stop it, nor its rejections come back to it.
    session = ctx.session.fork(keep=None)
    session.keeps_rejections, signals, staging = True, session.signals, session.staging
    contexts = [StepContext(step, session) for step in ctx.settings.on_reject]
    failure: BaseException | None = None
    try:
        with Feed(lambda batches: execute(contexts, batches), ctx.settings.on_reject, ctx) as feed:
            ctx.keeper = feed.put
            try:
                try:
                    yield
                finally:
                    ctx.flush()
            except (Exception, Abandoned, Interrupted) as error:
                # A step that breaks before its first row leaves the rejections of an earlier run alone.
                started = ctx.tally.rejected or ctx.tally.given
                if not started or (signals.interrupted and not staging.keeps_partial):
                    raise
                failure = error
        for handler in contexts:
            if handler.tally.faulty:
                raise Failure(f"in --on-reject: {handler.tally.verdict()}")
        if staging.keeps_partial or not signals.interrupted:
            staging.commit_early(session.staged, ctx.note)
    finally:
        staging.settle(session.staged, commit=False)
    if failure:
        raise failure


def drain(batches: Iterable[Batch]) -> None:
    deque(batches, maxlen=0)
