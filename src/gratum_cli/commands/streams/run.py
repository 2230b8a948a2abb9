from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.text import text_or_file
from gratum_cli.engine import InTurn, Scope, Step, split_pipelines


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
) -> Step:
    """Run a whole pipeline in one process.

    This is the fast way, and the same text works in every shell. With no source it reads stdin. Sinks
    commit only after every step has ended ok.
    """
    steps = split_pipelines(text_or_file(text, file, "PIPELINE"), comments=file is not None)
    return InTurn(list(map(scope.steps, steps)))
