from typing import Annotated

from typer import Argument

from gratum_cli.commands import command
from gratum_cli.commands.options.writing import FORMAT_NAMES, Writing
from gratum_cli.engine import Batches, Context, Sink, Step
from gratum_cli.formats.saving.saver import Saving


@command(
    example="gratum jsonl events.jsonl | gratum to csv",
    holds="one batch of rows; flat formats keep the rest in a temporary file",
    known_as=["convert"],
)
def to(format: Annotated[str, Argument(metavar="FORMAT", help=f"{FORMAT_NAMES}.")], options: Writing) -> Step:
    """Print the rows in another format."""
    saving = Saving(*options.for_format(format))

    def write(batches: Batches, ctx: Context) -> None:
        saving.write(batches, "-", ctx)

    return Sink(write, needs=saving.options.fields)
