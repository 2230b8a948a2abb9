from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.writing import FORMAT_NAMES, Writing
from gratum_cli.engine import Batches, Context, Scope, Sink, Step, batches_of, redact
from gratum_cli.errors import UsageError
from gratum_cli.formats import WRITABLE, Format, extension_of, listed, load, writable
from gratum_cli.formats.saving.saver import Saving
from gratum_cli.locations import check_writable, literal
from gratum_cli.values import Row, parse_fields
from gratum_cli.values.data_types import TYPE_NAMES, parse_types


@command(
    example="gratum csv orders.csv | gratum save orders.xlsx",
    holds="one batch of rows; flat formats, --by and --partition-by keep the rest in a temporary file",
    known_as=["write", "export", "split", "partition"],
)
def save(
    scope: Scope,
    file: Annotated[
        str,
        Argument(metavar="FILE", help="A path, -, sftp:// or s3://. Compressed with .gz, .bz2, .xz or .zst."),
        Role.OUTPUT,
    ],
    options: Writing,
    format: Annotated[
        str | None, Option(metavar="NAME", help=f"{FORMAT_NAMES}, where the extension does not tell.")
    ] = None,
    by: Annotated[str | None, Option(metavar="FIELD", help="Write NAME_value.ext for each value.")] = None,
    partition_by: Annotated[
        str | None,
        Option(metavar="FIELDS", help="Write a data set: FILE is a folder, with FIELD=VALUE folders in it."),
        Role.FIELDS,
    ] = None,
    types: Annotated[
        list[str] | None,
        Option(
            "--type", metavar="FIELD=TYPE", help=f"A column's type, which all values must fit: {TYPE_NAMES}."
        ),
    ] = None,
    append: Annotated[
        bool, Option("--append", help="Add the rows to the file, under the header that it has.")
    ] = False,
    emit: Annotated[bool, Option("--emit", help="Give each file's path, rows and bytes as a row.")] = False,
    force: Annotated[bool, Option("--force", help="Replace a workbook that has other sheets.")] = False,
    allow_empty: Annotated[
        bool, Option("--allow-empty", help="Allow an empty result to replace a file.")
    ] = False,
    direct: Annotated[
        bool,
        Option("--direct", help="Upload under the final name, for an SFTP server that forbids renaming."),
    ] = False,
) -> Step:
    """Write a file, which appears only if all steps end ok."""
    file = literal(file)
    check_writable(file, direct)
    for option, is_given in {"--emit": emit, "--by": by, "--partition-by": partition_by}.items():
        if file == "-" and is_given not in (None, False):
            raise UsageError(f"{option} needs a file, not -.")
    if not (format or writable(extension := extension_of(file) or "jsonl")):
        raise UsageError(
            f"gratum writes no .{extension} files. Give --format, or end the name in {FORMAT_NAMES}."
        )
    chosen, layout = options.for_format(format or extension)
    layout = layout._replace(types=parse_types(types or ()))
    partitions = [] if partition_by is None else parse_fields(partition_by)
    if partitions:
        _check_trait(chosen, "follower", "--partition-by")
        if hidden := [field for field in partitions if field.startswith(("_", "."))]:
            raise UsageError(f"other programs would skip the folders of {hidden[0]}. Rename the field first.")
        if by is not None:
            raise UsageError("--by and --partition-by both split the rows. Give one of them.")
    elif append:
        _check_trait(chosen, "appender", "--append")
    if append and direct:
        raise UsageError("--append cannot be all or nothing with --direct. Leave one of them out.")
    saving: Saving = load(chosen.saver)(chosen, layout, allow_empty, force, direct, append)
    if by is None:
        saving.declare(file, scope)

    def write(batches: Batches, ctx: Context) -> list[Row]:
        if layout.types and not chosen.surveyor:
            from gratum_cli.formats.saving.fitting import fitting

            batches = fitting(batches, layout.types)
        if partitions:
            from gratum_cli.formats.datasets.writing import DataSet

            return DataSet(file, partitions, saving, ctx).write(batches)
        return [saving.write(batches, file, ctx)] if by is None else saving.write_by(by, batches, file, ctx)

    def run(batches: Batches, ctx: Context) -> Batches:
        files = write(batches, ctx)
        if emit and ctx.outputs.commit():
            yield from batches_of(row | {"path": redact(row["path"])} for row in files)

    needs = [*layout.fields, *layout.types, *partitions, *([] if by is None else [by])]
    return Sink(run, needs=needs, gives_rows=emit)


def _check_trait(format: Format, trait: str, option: str) -> None:
    if not getattr(format, trait):
        takers = listed((other for other in WRITABLE if getattr(other, trait)), " and ")
        raise UsageError(f"{option} is for {takers}, not for {format.name}.")
