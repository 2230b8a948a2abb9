from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import command
from gratum_cli.commands.options.workers import Workers
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.context import Context
from gratum_cli.engine.joining.parents import with_parent_fields
from gratum_cli.engine.pipeline import ending_with
from gratum_cli.engine.rejections import IGNORE_ROW, RUNTIME_ERROR, Rejected
from gratum_cli.engine.scope import Scope
from gratum_cli.engine.session import Staged
from gratum_cli.engine.step import Batches, Step
from gratum_cli.engine.template import Template
from gratum_cli.errors import Failure, UpstreamFailure, UsageError
from gratum_cli.values.fields import parse_fields


@command(
    example="gratum files . --glob '*.csv' | gratum exchange 'csv {path} | count' --keep name",
    holds="what the steps of its pipeline hold",
    known_as=["xargs", "foreach", "each"],
)
def exchange(
    scope: Scope,
    workers: Workers,
    text: Annotated[
        str, Argument(metavar="PIPELINE", help="Starts with a source; {name} is the row's field.")
    ],
    keep: Annotated[
        str | None, Option(metavar="FIELDS", help="Copy these fields from the outer row.")
    ] = None,
    into: Annotated[
        str | None, Option(metavar="NAME", help="Keep the outer row, with each resulting row in this field.")
    ] = None,
) -> Step:
    """Run a pipeline for each row, and give its rows.

    No rows reject the outer row as IGNORE_ROW, and a failure before the first row as RUNTIME_ERROR. If
    the pipeline ends in a sink, the outer row goes on.
    """
    if keep and into:
        raise UsageError("--into keeps the whole outer row, so leave out --keep.")
    template, kept = Template(text, scope), parse_fields(keep) if keep else []
    if template.saves and workers.cluster:
        raise UsageError("a sink cannot run on a cluster. Let the rows come back, and save them here.")

    def results(outer: Batch, ctx: Context) -> Batches:
        steps = template.steps(outer.rows()[0])
        with ending_with(_guarded(steps, ctx)) as batches:
            for batch in batches:
                parents = outer.take([0] * len(batch))
                if into:
                    yield parents.set({into: batch.raw_rows()})
                else:
                    yield with_parent_fields(batch, parents, kept)
        if not steps[-1].gives_rows:
            yield outer

    def run(batches: Batches, ctx: Context) -> Batches:
        for batch in batches:
            for index in range(len(batch)):
                outer = batch.take([index])
                try:
                    yield from results(outer, ctx)
                except Rejected as rejected:
                    ctx.reject(outer, {0: rejected.rejection})

    step = Step(run, needs=[*template.fields, *kept], repeats=True)
    return workers.spread(step, by_row=True, waits=template.waits or template.saves)


def _guarded(steps: list[Step], ctx: Context) -> Batches:
    """A pipeline's rows. If it fails before the first, only the outer row is lost, and that is rejected."""
    staged: list[Staged] = []
    gave_rows = False
    try:
        with ending_with(ctx.run(steps, staged=staged)) as batches:
            for batch in filter(None, batches):
                gave_rows = True
                yield batch
    except Failure as failure:
        ctx.session.settle(staged, commit=False)
        if gave_rows or isinstance(failure, UsageError | UpstreamFailure):
            raise
        raise Rejected(str(failure).rstrip("."), RUNTIME_ERROR) from failure
    finally:
        ctx.staged += staged
    if not gave_rows and steps[-1].gives_rows:
        raise Rejected("the pipeline gave no rows", IGNORE_ROW)
