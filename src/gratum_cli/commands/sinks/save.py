from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.writing import FORMAT_NAMES, LayoutOptions, known_format
from gratum_cli.engine import Batches, Context, Sink, Step, batches_of, redact
from gratum_cli.errors import UsageError
from gratum_cli.formats import extension_of
from gratum_cli.formats.saving import Saving
from gratum_cli.locations import check_writable, literal, try_output
from gratum_cli.values import Row


@command(
    example="gratum csv orders.csv | gratum save orders.xlsx",
    holds="one batch of rows; flat formats and --by keep the rest in a temporary file",
    known_as=["write", "export", "split", "partition"],
)
def save(
    file: Annotated[
        str,
        Argument(metavar="FILE", help="A path, - or sftp://. With .gz, .bz2, .xz or .zst, compressed."),
        Role.OUTPUT,
    ],
    options: LayoutOptions,
    format: Annotated[
        str | None, Option(metavar="NAME", help=f"{FORMAT_NAMES}, where the extension does not tell.")
    ] = None,
    by: Annotated[str | None, Option(metavar="FIELD", help="Write NAME_value.ext for each value.")] = None,
    emit: Annotated[bool, Option("--emit", help="Give each file's path, rows and bytes as a row.")] = False,
    force: Annotated[bool, Option("--force", help="Replace a workbook that has other sheets.")] = False,
    allow_empty: Annotated[
        bool, Option("--allow-empty", help="Let no rows replace a file that has some.")
    ] = False,
    direct: Annotated[
        bool,
        Option("--direct", help="Upload under the final name, for an SFTP server that forbids renaming."),
    ] = False,
) -> Step:
    """Write a file, which appears only if all steps end ok."""
    file = literal(file)
    check_writable(file, direct)
    if file == "-" and (emit or by is not None):
        raise UsageError(f"{'--emit' if emit else '--by'} needs a file, not -.")
    saving = Saving(options.layout(format or _format_of(file)), allow_empty, force, direct)

    def write(batches: Batches, ctx: Context) -> list[Row]:
        if by is None:
            return [saving.write(batches, file, ctx)]
        from gratum_cli.formats.splitting import FileNames, split

        if not direct:
            try_output(FileNames(file).new("gratum-trial"), ctx)
        names = FileNames(file)
        return [
            saving.write(rows, names.new(value), ctx, one_of_many=True) for value, rows in split(batches, by)
        ]

    def run(batches: Batches, ctx: Context) -> Batches:
        files = write(batches, ctx)
        if by is not None:
            ctx.note(f"{len(files):,} file{'s' * (len(files) != 1)}, by {by}")
        if emit and ctx.outputs.commit():
            yield from batches_of(row | {"path": redact(row["path"])} for row in files)

    needs = [*saving.layout.columns, *([] if by is None else [by])]
    return Sink(run, needs=needs, gives_rows=emit)


def _format_of(file: str) -> str:
    extension = extension_of(file)
    if extension and not known_format(extension):
        raise UsageError(
            f"gratum writes no .{extension} files. Give --format, or end the name in {FORMAT_NAMES}."
        )
    return extension or "jsonl"
