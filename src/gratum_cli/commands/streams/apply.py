from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.text import text_or_file
from gratum_cli.commands.options.when import When
from gratum_cli.commands.options.workers import Workers
from gratum_cli.engine import Gather, Scope, Step, one_pipeline, shaped
from gratum_cli.engine.nesting.chain import spliced, state_of
from gratum_cli.engine.passing import through
from gratum_cli.expressions.filtering import Condition


@command(
    example="""gratum csv orders.csv | gratum apply 'set-field amount=0' --when 'status == "void"'""",
    holds="what its steps hold; with --when and a step such as sort, also the rows that they give",
    known_as=["bypass", "chain"],
)
def apply(
    scope: Scope,
    workers: Workers,
    text: Annotated[
        str | None, Argument(metavar="[PIPELINE]", help="Steps, with no source or sink."), Role.PIPELINE
    ] = None,
    file: Annotated[
        str | None, Option("--file", "-f", metavar="FILE", help="Read the steps from a file."), Role.INPUT
    ] = None,
    when: When = None,
) -> Step:
    """Splice in a chain of steps, for all rows or for some.

    With --when the other rows go around the chain. Steps that work row by row keep the order and the
    row numbers of the input. After a step such as sort, the chain's rows come last.
    """
    words = one_pipeline(text_or_file(text, file, "PIPELINE"), comments=file is not None)
    steps, condition = shaped(scope.steps(words), source=False, sink=False), Condition(when, scope)
    work = spliced(steps, None if when is None else condition.choose)
    drains = any(step.drains for step in steps)
    step = Gather(work, drains=drains, needs=condition.needs, touches=condition.touches)
    return workers.spread(
        step.passing(through([link.types for link in steps], all_rows=when is None)), state=state_of(steps)
    )
