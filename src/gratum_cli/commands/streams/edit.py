from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.files import HeaderRows, check_header_rows
from gratum_cli.commands.options.quotes import Escape, NoQuotes, Quote, marks
from gratum_cli.engine import Scope, Sink, Step
from gratum_cli.errors import UsageError
from gratum_cli.formats import EDITABLE, FORMATS, listed
from gratum_cli.formats.in_place.files import Edit
from gratum_cli.formats.text import check_encoding


@command(
    example="gratum edit orders.csv 'filter -v --eq status=void'",
    holds="one whole file of up to 256 MiB, in up to twenty times its size",
    known_as=["sed", "in-place", "inplace", "sponge"],
)
def edit(
    scope: Scope,
    files: Annotated[list[str], Argument(metavar="FILE...", help="Paths or globs."), Role.INPUT],
    text: Annotated[str, Argument(metavar="STEPS", help="Steps, with no source or sink."), Role.PIPELINE],
    format: Annotated[
        str | None,
        Option(
            "--format", metavar="FORMAT", help=f"For all files, whatever their names: {listed(EDITABLE)}."
        ),
    ] = None,
    path: Annotated[
        str | None, Option("--path", metavar="PATH", help="Where the rows are in JSON, YAML or TOML.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The encoding, if the detected one is wrong.")
    ] = None,
    allow_empty: Annotated[bool, Option("--allow-empty", help="Let the steps remove every row.")] = False,
    delimiter: Annotated[
        str | None, Option("--delimiter", "-d", metavar="TEXT", help=r"CSV: the separator. \t is a tab.")
    ] = None,
    skip: Annotated[
        int | None, Option(metavar="N", min=0, help="CSV: N lines stand above the header.")
    ] = None,
    comment: Annotated[str | None, Option(metavar="TEXT", help="CSV: this starts a comment line.")] = None,
    header_rows: HeaderRows = 1,
    no_header: Annotated[bool, Option("--no-header", help="CSV: the fields are col1, col2…")] = False,
    as_text: Annotated[bool, Option("--text", help="CSV: read every cell as text.")] = False,
    decimal_comma: Annotated[
        bool, Option("--decimal-comma", help="CSV: numbers look like 1.234,50.")
    ] = False,
    decimal_point: Annotated[bool, Option("--decimal-point", help="CSV: numbers look like 1234.50.")] = False,
    quote: Quote = '"',
    escape: Escape = None,
    no_quotes: NoQuotes = False,
) -> Step:
    """Change files in place, and keep their form.

    Each file's rows go through the steps on their own. Whatever no step changed keeps its bytes. If
    anything fails, every file stays as it was. A file of no known format is lines of text, in the
    field line.
    """
    if format is not None and format.lower() not in FORMATS:
        raise UsageError(f"there is no format {format} to edit. Choose {listed(EDITABLE)}.")
    check_header_rows(header_rows, no_header)
    if decimal_comma and decimal_point:
        raise UsageError("give only one of --decimal-comma and --decimal-point.")
    csv = marks(delimiter, None if no_quotes else quote, escape)._replace(
        encoding=encoding and check_encoding(encoding),
        skip=skip,
        header_rows=header_rows,
        header=not no_header,
        comment=comment or None,
        text=as_text,
        decimal_mark="," if decimal_comma else "." if decimal_point else None,
    )

    def steps() -> list[Step]:
        return scope.pipeline(text, source=False, sink=False)

    steps()  # so that a wrong word is found before any file is read
    job = Edit(steps, FORMATS[format.lower()] if format else None, csv, path, allow_empty)
    return Sink(lambda batches, ctx: job.stage(files, ctx), takes_rows=False)
