from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import command
from gratum_cli.engine.context import Context
from gratum_cli.engine.step import Batches, Step, sink
from gratum_cli.locations import open_output


@command(example="gratum csv orders.csv | gratum save orders.jsonl", known_as=["write", "export"])
def save(
    file: Annotated[str, Argument(metavar="FILE")],
    allow_empty: Annotated[
        bool, Option("--allow-empty", help="Let no rows replace a file that has some.")
    ] = False,
) -> Step:
    """Write the rows to a file, which appears only if the whole pipeline ends ok."""

    def write(batches: Batches, ctx: Context) -> None:
        output = open_output(file, ctx)
        for batch in batches:
            output.stream.write(batch.json())
        if not ctx.tally.loaded and output.replaces_data and not allow_empty:
            ctx.refuse_empty(file)
        output.finish()

    return sink(write)
