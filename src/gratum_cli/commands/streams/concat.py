from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Batches, Context, Gather, Scope, Step
from gratum_cli.engine.passing import mixes
from gratum_cli.errors import UsageError


@command(
    example="gratum csv customers.csv | gratum concat events.jsonl", known_as=["append", "union", "stack"]
)
def concat(
    scope: Scope,
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE...]", help="More rows, in any format."), Role.INPUT
    ] = None,
    pipelines: Annotated[
        list[str] | None,
        Option("--from", metavar="PIPELINE", help="More rows, after those of the files."),
        Role.PIPELINE,
    ] = None,
) -> Step:
    """Give the rows of stdin, then those of other inputs."""
    others = [[scope.step("read", "--", *files)]] if files else []
    others += [scope.pipeline(text, source=True, sink=False) for text in pipelines or ()]
    if not others:
        raise UsageError("give the other rows as a FILE or with --from PIPELINE.")

    def run(batches: Batches, ctx: Context) -> Batches:
        yield from batches
        for steps in others:
            yield from ctx.run(steps)

    return Gather(run, types=mixes)
