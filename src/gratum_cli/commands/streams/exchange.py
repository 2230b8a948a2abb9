from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.workers import Workers
from gratum_cli.engine import (
    IGNORE_ROW,
    RUNTIME_ERROR,
    Batch,
    Batches,
    Context,
    Gather,
    Rejected,
    Scope,
    Step,
    ending_with,
)
from gratum_cli.engine.joining.parents import with_parent_fields
from gratum_cli.engine.template import Template
from gratum_cli.errors import Failure, UpstreamFailure, UsageError
from gratum_cli.values import parse_fields


@command(
    example="gratum files . --glob '*.csv' | gratum exchange 'csv {path} | count' --keep name",
    holds="what the steps of its pipeline hold",
    known_as=["xargs", "foreach", "each"],
)
def exchange(
    scope: Scope,
    workers: Workers,
    text: Annotated[
        str,
        Argument(metavar="PIPELINE", help="Starts with a source; {name} is the row's field."),
        Role.PIPELINE,
    ],
    keep: Annotated[
        str | None, Option(metavar="FIELDS", help="Copy these fields from the outer row."), Role.FIELDS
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

    step = Gather(run, needs=[*template.fields, *kept])
    return workers.spread(step, by_row=True, waits=template.waits or template.saves)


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
    if not gave_rows and steps[-1].gives_rows:
        raise Rejected("the pipeline gave no rows", IGNORE_ROW)
