from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.text import text_or_file
from gratum_cli.engine import InTurn, Scope, Step, split_pipelines
from gratum_cli.errors import UsageError
from gratum_cli.values import parse_assignment


@command(
    example="""gratum run "csv orders.csv | filter 'amount > 500' | count\"""",
    holds="what its steps hold",
    known_as=["pipeline", "then"],
)
def run(
    scope: Scope,
    text: Annotated[
        str | None, Argument(metavar="[PIPELINE]", help="Steps with | between them."), Role.PIPELINE
    ] = None,
    file: Annotated[
        str | None,
        Option("--file", "-f", metavar="FILE", help="Pipelines to run in turn, with # comments."),
        Role.INPUT,
    ] = None,
    state_file: Annotated[
        str | None,
        Option("--state", metavar="FILE", help="Where remember and unseen keep what the next run needs."),
        Role.OUTPUT,
    ] = None,
    initial: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="The value of NAME until the state has one."),
        Role.ASSIGNMENT,
    ] = None,
    cluster: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Have the workers of this Dask scheduler read the files."),
    ] = None,
) -> Step:
    """Run a whole pipeline in one process.

    This is the fast way, and the same text works in every shell. With no source it reads stdin. Sinks
    commit only after every step has ended ok. The state is written after them, so a crash can repeat work
    but never skip it.
    """
    steps = split_pipelines(text_or_file(text, file, "PIPELINE"), comments=file is not None)
    if state_file is None:
        if initial:
            raise UsageError("--initial needs --state FILE. For a plain value, give --var.")
        step = InTurn(list(map(scope.steps, steps)))
    else:
        from gratum_cli.feeds.state import with_state

        step = with_state(steps, scope, state_file, dict(map(parse_assignment, initial or ())))
    step.cluster = cluster
    return step
