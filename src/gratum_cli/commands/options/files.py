"""What every source of files shares."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role
from gratum_cli.errors import UsageError
from gratum_cli.formats.reading import FileSet
from gratum_cli.values import parse_fields


@dataclass(eq=False, repr=False)
class Files(FileSet):
    files: Annotated[
        list[str] | None,
        Argument(metavar="[FILE...]", help="Paths, globs, URLs or ARCHIVE::MEMBER. Stdin, if there is none."),
        Role.INPUT,
    ] = None
    source_field: Annotated[
        str | None, Option(metavar="NAME", help="Add a field that tells each row's file.")
    ] = None
    line_field: Annotated[
        str | None,
        Option(metavar="NAME", help="Add a field that tells each row's line, or else its position."),
    ] = None


def column_names(columns: str) -> list[str]:
    """Those of --columns, with any repeats, which `parse_fields` would drop and so shift the columns."""
    from csv import reader

    parse_fields(columns)
    return next(reader([columns], skipinitialspace=True))


HeaderRows = Annotated[
    int, Option(metavar="N", min=1, max=20, help="The header has N rows, whose names are joined.")
]


def check_header_rows(header_rows: int, headless: bool) -> None:
    if header_rows > 1 and headless:
        raise UsageError("--no-header and --columns say that there is no header, so leave out --header-rows.")
