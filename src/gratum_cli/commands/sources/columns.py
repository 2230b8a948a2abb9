from typing import Annotated

from typer import Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.files import Files, column_names
from gratum_cli.engine import Step
from gratum_cli.errors import UsageError
from gratum_cli.formats.columns.layouts import Layout, Widths, Words
from gratum_cli.formats.columns.reader import Options
from gratum_cli.formats.csv import options as csv
from gratum_cli.formats.text import check_encoding
from gratum_cli.values import parse_fields, show, split_pair


@command(example="df -k . | gratum columns", known_as=["awk", "fixed", "fwf", "aligned", "ssv"])
def columns(
    files: Files,
    no_header: Annotated[
        bool, Option("--no-header", help="Split each line at blanks, as awk does, into col1, col2…")
    ] = False,
    columns: Annotated[
        str | None,
        Option(metavar="FIELDS", help="Split each line at blanks into these. The last takes the rest."),
        Role.FIELDS,
    ] = None,
    widths: Annotated[
        str | None,
        Option(metavar="NAME=N,...", help="Each field's width in characters. The last may be *, the rest."),
    ] = None,
    skip: Annotated[int, Option(metavar="N", min=0, help="Skip the first N lines.")] = 0,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The encoding, if the detected one is wrong.")
    ] = None,
    text: Annotated[bool, Option("--text", help="Keep every cell as text.")] = False,
    text_fields: Annotated[
        list[str] | None, Option(metavar="FIELDS", help="Keep these columns as text."), Role.FIELDS
    ] = None,
    infer_rows: Annotated[
        int, Option(metavar="N", min=0, help="Find the columns and their types from this many rows.")
    ] = csv.INFER_ROWS,
) -> Step:
    """Read text in columns, as ps, df and ls -l print it.

    The header and the lines under it show where the columns are. Names and cells may hold spaces, cells may
    be empty, and the last column takes the rest of the line. A line that does not fit is INVALID_FORMAT.
    """
    layout: Layout | None = None
    if widths is not None and columns is not None:
        raise UsageError("--widths names the fields, so leave out --columns.")
    if widths is not None:
        layout = _widths(widths)
    elif no_header or columns is not None:
        layout = Words(() if columns is None else column_names(columns))
    as_text = [field for given in text_fields or () for field in parse_fields(given)]
    types = csv.Options(text=text, text_fields=as_text, infer_rows=infer_rows)
    return files.source("columns", Options(layout, skip, encoding and check_encoding(encoding), types))


def _widths(text: str) -> Widths:
    names, given = zip(*(split_pair(pair, "NAME=WIDTH") for pair in text.split(",")))
    widths = [width.strip() for width in (given[:-1] if given[-1].strip() == "*" else given)]
    for width in widths:
        if not (width.isdecimal() and len(width) < 9 and int(width)):
            raise UsageError(f"{show(width)} is no width. Give a number from 1 up, or * for the last field.")
    return Widths(names, list(map(int, widths)))
