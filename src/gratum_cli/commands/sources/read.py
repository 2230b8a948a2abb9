from collections.abc import Iterator
from typing import Annotated, BinaryIO

from typer import Option

from gratum_cli.commands import command
from gratum_cli.commands.options.files import Files
from gratum_cli.engine import Batch, Context, Source, Step
from gratum_cli.errors import UsageError
from gratum_cli.formats import extension_of, format_of, readers
from gratum_cli.formats.csv.reader import Options, Reader
from gratum_cli.formats.names import Fields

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
    strict: Annotated[
        bool, Option("--strict", help="Reject short CSV rows, and fail if tables differ in their fields.")
    ] = False,
) -> Step:
    """Read files of any format, by their extensions."""
    chosen = format and (format_of(f"file.{format}") or format.lower())
    if chosen is not None and chosen not in readers.FORMATS:
        raise UsageError(f"there is no format {format} to read. There are {_CHOICES}.")

    fields = Fields(strict)
    csv = Reader(Options(strict=strict), fields)  # one for all files, so that their types agree

    def parse(stream: BinaryIO, name: str, ctx: Context) -> Iterator[Batch]:
        found = chosen or format_of(name)
        if found not in readers.FORMATS:
            raise UsageError(
                f"the extension .{extension_of(name)} does not tell how to read {name}. "
                f"Use read --format with one of {_CHOICES}."
            )
        ctx.reading.fixed_columns &= found in readers.TABULAR
        if found in ("csv", "tsv"):
            return csv.cells(stream, name, ctx, delimiter="\t" if found == "tsv" else None)
        if found == "xlsx":
            from gratum_cli.formats.excel import reader as excel

            return excel.read(stream, name, ctx, fields=fields)
        return readers.read(found, stream, name, ctx)

    cells = files.source(
        parse, tabular=True, wants_charset=lambda name: (chosen or format_of(name)) in readers.TEXTS
    )
    return Source(lambda ctx: csv.typed(cells.run(iter(()), ctx), ctx))
