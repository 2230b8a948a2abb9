"""How the cells of a CSV file are quoted."""

from typing import Annotated

from typer import Option

from gratum_cli.errors import UsageError
from gratum_cli.formats.csv.options import Options, parse_separator
from gratum_cli.formats.csv.separator import SEPARATORS
from gratum_cli.values import show

Quote = Annotated[str, Option(metavar="CHAR", help="The character that quotes a cell.")]
Escape = Annotated[
    str | None, Option(metavar="CHAR", help="The character that makes the next quote or separator text.")
]
NoQuotes = Annotated[bool, Option("--no-quotes", help="A quote is an ordinary character.")]


def marks(delimiter: str | None, quote: str | None, escape: str | None) -> Options:
    """The options for these three, once they are checked."""
    separator = None if delimiter is None else parse_separator(delimiter, quotes=quote == '"')
    for option, mark in ("--quote", quote), ("--escape", escape):
        if mark is not None and (len(mark) != 1 or mark.isspace() or mark in (separator or SEPARATORS)):
            raise UsageError(f"{option} takes one character that is no space or separator, not {show(mark)}.")
    # A doubled quote is read anyway.
    return Options(delimiter=separator, quote=quote, escape=None if escape == quote else escape)
