from typing import Annotated

from typer import Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.files import Files, HeaderRows, check_header_rows, column_names
from gratum_cli.commands.options.quotes import Escape, NoQuotes, Quote, marks
from gratum_cli.engine import Step
from gratum_cli.errors import UsageError
from gratum_cli.formats.csv.options import INFER_ROWS
from gratum_cli.formats.text import check_encoding
from gratum_cli.values import parse_fields


@command(
    example="gratum csv orders.csv",
    holds="the first 10,000 rows or 32 MiB, then a few batches",
    known_as=["tsv", "csvjson", "from-csv"],
)
def csv(
    files: Files,
    delimiter: Annotated[
        str | None,
        Option("--delimiter", "-d", metavar="TEXT", help=r"The separator, of any length. \t is a tab."),
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The encoding, if the detected one is wrong.")
    ] = None,
    skip: Annotated[
        int | None, Option(metavar="N", min=0, help="Skip exactly N lines, and look for no titles.")
    ] = None,
    comment: Annotated[
        str | None, Option(metavar="TEXT", help="Skip the lines that start with this, such as '#'.")
    ] = None,
    header_rows: HeaderRows = 1,
    no_header: Annotated[
        bool, Option("--no-header", help="Line 1 is data; the fields are col1, col2…")
    ] = False,
    columns: Annotated[
        str | None, Option(metavar="FIELDS", help="Line 1 is data, and these are its fields."), Role.FIELDS
    ] = None,
    text: Annotated[bool, Option("--text", help="Keep every cell as text.")] = False,
    text_fields: Annotated[
        list[str] | None, Option(metavar="FIELDS", help="Keep these columns as text."), Role.FIELDS
    ] = None,
    infer_rows: Annotated[
        int, Option(metavar="N", min=0, help="Find the types of the columns from this many rows.")
    ] = INFER_ROWS,
    decimal_comma: Annotated[bool, Option("--decimal-comma", help="Numbers look like 1.234,50.")] = False,
    decimal_point: Annotated[bool, Option("--decimal-point", help="Numbers look like 1234.50.")] = False,
    nulls: Annotated[
        list[str] | None, Option("--null", metavar="TOKEN", help="A cell with this text is null.")
    ] = None,
    verbatim: Annotated[
        bool,
        Option(
            "--verbatim",
            help="Keep NA among numbers, and a last empty column; with --keep-empty, empty lines.",
        ),
    ] = False,
    quote: Quote = '"',
    escape: Escape = None,
    no_quotes: NoQuotes = False,
    unescape: Annotated[bool, Option("--unescape", help=r"\n in a cell is a newline.")] = False,
    exact: Annotated[bool, Option("--exact", help="Keep the ' that guards a formula, as in '=1+1.")] = False,
    strict: Annotated[
        bool, Option("--strict", help="Reject short rows, and fail if files differ in their fields.")
    ] = False,
    keep_empty: Annotated[bool, Option("--keep-empty", help="Keep rows whose cells are all empty.")] = False,
) -> Step:
    """Read CSV, TSV and other separated text.

    Finds the separator, the encoding, the header under any title lines, and the columns that hold numbers.
    The summary says what it assumed. A short row is padded with null; a row with extra cells is
    INVALID_FORMAT.
    """
    check_header_rows(header_rows, no_header or columns is not None)
    if decimal_comma and decimal_point:
        raise UsageError("give only one of --decimal-comma and --decimal-point.")
    if comment == "":
        raise UsageError("--comment takes the text that starts a comment, such as '#'.")
    options = marks(delimiter, None if no_quotes else quote, escape)._replace(
        encoding=encoding and check_encoding(encoding),
        skip=skip,
        header=not no_header,
        columns=None if columns is None else column_names(columns),
        header_rows=header_rows,
        comment=comment,
        exact=exact,
        unescape=unescape,
        nulls=nulls or (),
        verbatim=verbatim,
        strict=strict,
        keep_empty=keep_empty,
        text=text,
        text_fields=[field for fields in text_fields or () for field in parse_fields(fields)],
        decimal_mark="," if decimal_comma else "." if decimal_point else None,
        infer_rows=infer_rows,
    )
    return files.source("csv", options, strict)
