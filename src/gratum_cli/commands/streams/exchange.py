from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.workers import Workers
from gratum_cli.engine import Scope, Step
from gratum_cli.engine.nesting.exchange import exchanging
from gratum_cli.engine.nesting.template import Template
from gratum_cli.errors import UsageError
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
    isolate: Annotated[
        bool, Option("--isolate", help="Commit each row's pipeline by itself, or reject the row if it fails.")
    ] = False,
) -> Step:
    """Run a pipeline for each row, and give its rows.

    If the pipeline gives no rows, the outer row is rejected as IGNORE_ROW. If it fails before its first
    row, the outer row is rejected as RUNTIME_ERROR. If it ends in a sink, the outer row goes on.

    With --isolate, a pipeline that fails in any way or has a faulty row commits nothing and gives no rows.
    Only the outer row is rejected, as RUNTIME_ERROR.
    """
    if keep and into:
        raise UsageError("--into keeps the whole outer row, so leave out --keep.")
    template, kept = Template(text, scope), parse_fields(keep) if keep else []
    if template.saves and workers.cluster:
        raise UsageError("a sink cannot run on a cluster. Let the rows come back, and save them here.")
    if template.is_paced and workers.cluster:
        raise UsageError("the workers of a cluster cannot share a --rate. Use -j without --cluster.")
    step = exchanging(template, kept, into, isolate)
    return workers.spread(step, by_row=True, waits=template.waits or template.saves or template.is_paced)
