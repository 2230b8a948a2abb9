"""--header-rows, for CSV and for workbooks."""

from typing import Annotated

from typer import Option

from gratum_cli.errors import UsageError

HeaderRows = Annotated[
    int, Option(metavar="N", min=1, max=20, help="The header has N rows, whose names are joined.")
]


def check_header_rows(header_rows: int, headless: bool) -> None:
    if header_rows > 1 and headless:
        raise UsageError("--no-header and --columns say that there is no header, so leave out --header-rows.")
