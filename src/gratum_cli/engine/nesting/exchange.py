"""A pipeline that runs once for each row."""

from collections.abc import Sequence
from contextlib import ExitStack

from gratum_cli import ending
from gratum_cli.engine.joining.parents import with_parent_fields
from gratum_cli.engine.nesting.in_turn import InTurn, PerRow
from gratum_cli.engine.nesting.template import Template
from gratum_cli.engine.pipeline import StepContext, ending_with, execute
from gratum_cli.engine.rejections import IGNORE_ROW, RUNTIME_ERROR, Rejected
from gratum_cli.engine.spool import Spool
from gratum_cli.engine.step import Batches, Context, Settings, Step
from gratum_cli.errors import Failure, UpstreamFailure, UsageError, as_failure


def exchanging(template: Template, kept: Sequence[str], into: str | None, isolate: bool = False) -> Step:
    """Each resulting row gets the `kept` fields of the outer row, or else goes `into` a field of it."""
    rows_of = _isolated if isolate else _guarded

    def run(batches: Batches, ctx: Context) -> Batches:
        for outer in (batch.take([index]) for batch in batches for index in range(len(batch))):
            try:
                steps, gave_rows = template.steps(outer.rows()[0]), False
                with ending_with(rows_of(steps, ctx)) as results:
                    for batch in results:
                        parents, gave_rows = outer.take([0] * len(batch)), True
                        yield (
                            parents.set({into: batch.raw_rows()})
                            if into
                            else with_parent_fields(batch, parents, kept)
                        )
                if not steps[-1].gives_rows:
                    yield outer
                elif not gave_rows:
                    raise Rejected("the pipeline gave no rows", IGNORE_ROW)
            except Rejected as rejected:
                ctx.reject(outer, {0: rejected.rejection})

    return PerRow(
        run,
        replaces_rows=template.gives_rows,
        commits=isolate and not template.gives_rows,
        needs=[*template.fields, *kept],
    )


def _guarded(steps: list[Step], ctx: Context) -> Batches:
    """A pipeline's rows. If it fails before the first, only the outer row is lost, and that is rejected."""
    gave_rows = False
    with ctx.outputs.apart():
        try:
            with ending_with(ctx.run(steps)) as batches:
                for batch in filter(None, batches):
                    gave_rows = True
                    yield batch
        except Failure as failure:
            ctx.outputs.discard()
            if gave_rows or isinstance(failure, UsageError | UpstreamFailure):
                raise
            raise Rejected(str(failure).rstrip("."), RUNTIME_ERROR) from failure


def _isolated(steps: list[Step], ctx: Context) -> Batches:
    """A pipeline's rows, once it has ended ok and committed. Its faults and rejections are its own."""
    assert isinstance(ctx, StepContext)
    whole = InTurn([steps])
    whole.settings = Settings(ctx.settings.command, quiet=ctx.quiet, missing_ok=ctx.missing_ok)
    inner = StepContext(whole, ctx.session.isolated())
    with Spool() as spool:
        try:
            with ExitStack() as running:
                running.callback(inner.outputs.discard)
                rows = spool.store(filter(None, running.enter_context(ending_with(execute([inner])))))
                committed = inner.outputs.commit(at_end=True)
        except (Failure, OSError) as error:
            if ctx.is_sound():  # a reader marks its damaged input as it goes
                ending.mark(ending.FAULTY, on=False)
            failure = as_failure(error)
            first = [*inner.tally.complaints(), (failure.command, str(failure))][0]  # it may explain the rest
            raise _rejected(*first) from error
        for complaint in inner.tally.complaints()[:1]:
            raise _rejected(*complaint)
        if not committed:
            raise Failure("stopped, because a step above it had faulty rows.")
        for step in inner.tally.children:
            for note in step.notes:
                ctx.note(note)
            for fault in step.first_faults[:1]:
                ctx.note(f"{step.step.settings.name} was allowed faulty rows, such as {fault}")
        yield from rows


def _rejected(command: str | None, reason: str) -> Rejected:
    reason = reason.partition(" Keep such rows with --rejects")[0]  # the exchange gives that advice itself
    return Rejected((f"{command}: {reason}" if command else reason).rstrip("."), RUNTIME_ERROR)
