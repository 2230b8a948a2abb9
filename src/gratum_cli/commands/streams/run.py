from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import command
from gratum_cli.commands.options.text import text_or_file
from gratum_cli.engine.context import Context
from gratum_cli.engine.scope import Scope
from gratum_cli.engine.step import Batches, Step
from gratum_cli.engine.words import split_pipelines


@command(
    example="""gratum run "csv orders.csv | filter 'amount > 500' | count\"""",
    holds="what its steps hold",
    known_as=["pipeline", "then"],
)
def run(
    scope: Scope,
    text: Annotated[str | None, Argument(metavar="[PIPELINE]", help="Steps with | between them.")] = None,
    file: Annotated[
        str | None, Option("--file", "-f", metavar="FILE", help="Pipelines to run in turn, with # comments.")
    ] = None,
) -> Step:
    """Run a whole pipeline in one process.

    This is the fast way, and the same text works in every shell. With no source it reads stdin. Sinks
    commit only after every step has ended ok.
    """
    steps = split_pipelines(text_or_file(text, file, "PIPELINE"), comments=file is not None)
    pipelines = list(map(scope.steps, steps))

    def run_in_turn(batches: Batches | None, ctx: Context) -> Batches:
        for at, pipeline in enumerate(pipelines):
            if at and not ctx.commit():
                return
            yield from ctx.run(pipeline, batches if pipeline[0].takes_rows else None)

    return Step(
        run_in_turn,
        inner=[step for pipeline in pipelines for step in pipeline],
        takes_rows=pipelines[0][0].takes_rows,
        gives_rows=any(pipeline[-1].gives_rows for pipeline in pipelines),
    )
