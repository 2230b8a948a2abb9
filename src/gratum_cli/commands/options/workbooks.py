"""The options of `xlsx` and `xls`."""

from dataclasses import asdict, dataclass
from typing import Annotated

from typer import Option

from gratum_cli.commands import Role
from gratum_cli.commands.options.files import Files, HeaderRows, check_header_rows, column_names
from gratum_cli.engine import Step, secret_from
from gratum_cli.errors import UsageError

HOLDS = "one sheet, of a workbook of up to 1 GiB once unpacked"


@dataclass
class Sheets:
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="The sheet to read, if not the first visible one.")
    ] = None
    all_sheets: Annotated[bool, Option("--all-sheets", help="Read every sheet, hidden ones too.")] = False
    list_sheets: Annotated[bool, Option("--list-sheets", help="Give a row for each sheet instead.")] = False
    sheet_field: Annotated[
        str | None, Option(metavar="NAME", help="Add a field that tells each row's sheet.")
    ] = None
    skip: Annotated[
        int | None, Option(metavar="N", min=0, help="Skip the first N rows, and look for no titles.")
    ] = None
    header_rows: HeaderRows = 1
    no_header: Annotated[bool, Option("--no-header", help="There is no header: use col1, col2…")] = False
    columns: Annotated[
        str | None, Option(metavar="FIELDS", help="There is no header: use these names."), Role.FIELDS
    ] = None
    keep_empty: Annotated[bool, Option("--keep-empty", help="Keep rows whose cells are all empty.")] = False
    fill_merged: Annotated[
        bool, Option("--fill-merged", help="Repeat a merged cell's value in every cell it covers.")
    ] = False
    date_format: Annotated[
        str | None, Option(metavar="FORMAT", help="Write dates with strftime, such as %d/%m/%Y.")
    ] = None
    formulas: Annotated[
        bool, Option("--formulas", help="Give the text of formulas and errors (xlsx only, and slower).")
    ] = False
    strict: Annotated[
        bool, Option("--strict", help="Fail if the sheets or files differ in their fields.")
    ] = False
    password_env: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that holds the password.")
    ] = None

    def source(self, files: Files) -> Step:
        from gratum_cli.formats.excel.reader import Options

        if (self.sheet is not None) + self.all_sheets + self.list_sheets > 1:
            raise UsageError("give only one of --sheet, --all-sheets and --list-sheets.")
        if self.date_format is not None and "%" not in self.date_format:
            raise UsageError(f"--date-format takes strftime codes, such as %d/%m/%Y, not {self.date_format}.")
        check_header_rows(self.header_rows, self.no_header or self.columns is not None)
        given = asdict(self)
        strict = given.pop("strict")
        given["columns"] = () if self.columns is None else column_names(self.columns)
        variable = given.pop("password_env")
        options = Options(**given, password=None if variable is None else secret_from(variable))
        return files.source("xlsx", options, strict)
