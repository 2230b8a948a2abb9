from typing import Annotated

from typer import Option

from gratum_cli.commands import command
from gratum_cli.commands.options.files import Files
from gratum_cli.engine import Step
from gratum_cli.errors import UsageError
from gratum_cli.formats import READABLE, listed, readable


@command(
    example="gratum read customers.csv events.jsonl",
    holds="what the command for each format holds",
    known_as=["cat", "open"],
)
def read(
    files: Files,
    format: Annotated[
        str | None,
        Option(
            "--format", metavar="FORMAT", help=f"For all files, whatever their names: {listed(READABLE)}."
        ),
    ] = None,
    strict: Annotated[
        bool, Option("--strict", help="Reject short CSV rows, and fail if tables differ in their fields.")
    ] = False,
) -> Step:
    """Read files of any format, by their extensions."""
    if format is not None and not readable(format):
        raise UsageError(f"there is no format {format} to read. Choose {listed(READABLE)}.")
    return files.source(format and format.lower(), strict=strict)
