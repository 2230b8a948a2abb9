from typing import Annotated

from typer import Option

from gratum_cli.commands import command
from gratum_cli.commands._separator import parse_separator
from gratum_cli.commands.sources._files import Files, column_names
from gratum_cli.engine.fields import parse_fields
from gratum_cli.engine.step import Step, source
from gratum_cli.formats.readers.csv import Options, Reader
from gratum_cli.formats.readers.csv.options import INFER_ROWS
from gratum_cli.formats.text import check_encoding


@command(
    example="gratum csv orders.csv",
    holds="the first 10,000 rows, then a few batches",
    known_as=["tsv", "csvjson", "from-csv"],
)
def csv(
    files: Files,
    delimiter: Annotated[
        str | None,
        Option("--delimiter", "-d", metavar="TEXT", help=r"The separator, of any length. \t is a tab."),
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The encoding, if not UTF-8, UTF-16 or Windows-1252.")
    ] = None,
    skip: Annotated[
        int | None, Option(metavar="N", min=0, help="Skip exactly N lines, and look for no titles.")
    ] = None,
    no_header: Annotated[
        bool, Option("--no-header", help="Line 1 is data; the fields are col1, col2…")
    ] = False,
    columns: Annotated[
        str | None, Option(metavar="FIELDS", help="Line 1 is data, and these are its fields.")
    ] = None,
    text: Annotated[bool, Option("--text", help="Keep every cell as text.")] = False,
    text_fields: Annotated[
        list[str] | None, Option(metavar="FIELDS", help="Keep these columns as text.")
    ] = None,
    infer_rows: Annotated[
        int, Option(metavar="N", min=0, help="Find the types of the columns from this many rows.")
    ] = INFER_ROWS,
    decimal_comma: Annotated[bool, Option("--decimal-comma", help="Numbers look like 1.234,50.")] = False,
    nulls: Annotated[
        list[str] | None, Option("--null", metavar="TOKEN", help="A cell with this text is null.")
    ] = None,
    no_quotes: Annotated[bool, Option("--no-quotes", help="A quote is an ordinary character.")] = False,
    unescape: Annotated[bool, Option("--unescape", help=r"\n in a cell is a newline.")] = False,
    strict: Annotated[bool, Option("--strict", help="Reject short rows instead of padding them.")] = False,
    keep_empty: Annotated[bool, Option("--keep-empty", help="Keep rows whose cells are all empty.")] = False,
) -> Step:
    """Read CSV, TSV and other separated text.

    Finds the separator, the encoding, the header under any title lines, and the columns that hold numbers.
    The summary says what it assumed. A short row is padded with null; a row with extra cells is
    INVALID_FORMAT.
    """
    options = Options(
        delimiter=None if delimiter is None else parse_separator(delimiter, quotes=not no_quotes),
        encoding=encoding and check_encoding(encoding),
        skip=skip,
        header=not no_header,
        columns=None if columns is None else column_names(columns),
        quotes=not no_quotes,
        unescape=unescape,
        nulls=nulls or (),
        strict=strict,
        keep_empty=keep_empty,
        text=text,
        text_fields=[field for fields in text_fields or () for field in parse_fields(fields)],
        decimal_comma=decimal_comma,
        infer_rows=infer_rows,
    )
    reader = Reader(options)
    cells = files.source(reader.cells, tabular=True, wants_charset=lambda _: not encoding)
    return source(lambda ctx: reader.typed(cells.run(iter(()), ctx), ctx))
