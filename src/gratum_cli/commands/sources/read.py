from collections.abc import Iterator
from typing import Annotated, BinaryIO

from typer import Option

from gratum_cli.commands import command
from gratum_cli.commands.sources._files import Files
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.context import Context
from gratum_cli.engine.errors import UsageError
from gratum_cli.engine.step import Step
from gratum_cli.formats import extension_of, format_of, readers

_CHOICES = ", ".join(readers.FORMATS)


@command(
    example="gratum read customers.csv events.jsonl",
    holds="what the command for each format holds",
    known_as=["cat", "open"],
)
def read(
    files: Files,
    format: Annotated[
        str | None,
        Option("--format", metavar="FORMAT", help=f"For all files, whatever their names: {_CHOICES}."),
    ] = None,
) -> Step:
    """Read files of any format, by their extensions."""
    chosen = format and (format_of(f"file.{format}") or format.lower())
    if chosen is not None and chosen not in readers.FORMATS:
        raise UsageError(f"there is no format {format} to read. There are {_CHOICES}.")

    def parse(stream: BinaryIO, name: str, ctx: Context) -> Iterator[Batch]:
        found = chosen or format_of(name)
        if found not in readers.FORMATS:
            raise UsageError(
                f"the extension .{extension_of(name)} does not tell how to read {name}. "
                f"Use read --format with one of {_CHOICES}."
            )
        ctx.fixed_columns &= found in readers.TABULAR
        return readers.read(found, stream, name, ctx)

    return files.source(
        parse, tabular=True, wants_charset=lambda name: (chosen or format_of(name)) in readers.TEXTS
    )
