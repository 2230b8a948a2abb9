"""The options of `save` and `to` that say how rows are written."""

import re
from dataclasses import dataclass
from typing import Annotated

from typer import Option

from gratum_cli.commands import Role
from gratum_cli.errors import UsageError
from gratum_cli.formats import WRITABLE, Format, listed, writable
from gratum_cli.formats.csv.options import parse_separator, with_tabs
from gratum_cli.formats.text import check_encoding
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.values import parse_fields, show

FORMAT_NAMES = listed(WRITABLE)
_SHEET_NAME = re.compile(r"(?!')[^\[\]:*?/\\\x00-\x1f]{1,31}(?<!')")
# Excel calls a workbook corrupt if a format leaves a quote or a bracket open.
_NUMBER_FORMAT = re.compile(r'(?=[^\x00-\x1f]{1,255}\Z)(?:"[^"]*"|\[[^]]+]|[\\_*].|[^"[\]\\_*])+')


@dataclass(eq=False, repr=False)
class Writing:
    columns: Annotated[
        str | None,
        Option(metavar="FIELDS", help="Write only these, in this order, as the rows come."),
        Role.FIELDS,
    ] = None
    delimiter: Annotated[
        str | None,
        Option("--delimiter", "-d", metavar="TEXT", help="CSV, text: the separator; \\t is a tab."),
    ] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="CSV, text: another encoding than UTF-8.")
    ] = None
    crlf: Annotated[bool, Option("--crlf", help="CSV, text: end lines as Windows does.")] = False
    quote_all: Annotated[bool, Option("--quote-all", help="CSV: quote every cell.")] = False
    no_header: Annotated[bool, Option("--no-header", help="CSV: leave out the header.")] = False
    decimal_comma: Annotated[bool, Option("--decimal-comma", help="CSV: write 8.25 as 8,25.")] = False
    excel: Annotated[
        bool, Option("--excel", help="CSV: add a BOM, and put ' before all text that starts with + - or @.")
    ] = False
    exact: Annotated[
        bool, Option("--exact", help="CSV: put no ' before text that a spreadsheet would run as a formula.")
    ] = False
    sheet: Annotated[str | None, Option(metavar="NAME", help="xlsx: the name of the sheet.")] = None
    sheet_by: Annotated[str | None, Option(metavar="FIELD", help="xlsx: a sheet for each value.")] = None
    number_format: Annotated[
        list[str] | None,
        Option(metavar="FIELD=FORMAT", help="xlsx: how a column shows, such as 'pay=#,##0.00'. Repeatable."),
    ] = None
    pretty: Annotated[bool, Option("--pretty", help="JSON: indent it, with a line for each value.")] = False
    single: Annotated[
        bool, Option("--single", help="JSON and YAML: write the one row as it is, with no list around it.")
    ] = False
    print0: Annotated[
        bool, Option("--print0", "-0", help="Text: end each line with a NUL, for xargs -0.")
    ] = False

    def for_format(self, name: str) -> tuple[Format, WriteOptions]:
        if not (format := writable(name)):
            raise UsageError(f"there is no format {show(name)}. Choose {FORMAT_NAMES}.")
        self._check_fit(format)
        delimiter = (format.delimiter or ",") if self.delimiter is None else self.delimiter
        return format, WriteOptions(
            columns=() if self.columns is None else parse_fields(self.columns),
            delimiter=parse_separator(delimiter) if format.delimited else with_tabs(delimiter),
            encoding=check_encoding(self.encoding or "utf-8"),
            line_end="\0" if self.print0 else "\r\n" if self.crlf else "\n",
            quote_all=self.quote_all,
            header=not self.no_header,
            decimal_comma=self.decimal_comma,
            excel=self.excel,
            exact=self.exact,
            sheet=self.sheet,
            sheet_by=self.sheet_by,
            number_formats=dict(map(_number_format, self.number_format or ())),
            pretty=self.pretty,
            single=self.single,
        )

    def _check_fit(self, format: Format) -> None:
        for option, value in vars(self).items():
            if value and option not in ("columns", *format.writer_options):
                takers = listed((other for other in WRITABLE if option in other.writer_options), " and ")
                raise UsageError(f"--{option.replace('_', '-')} is for {takers}, not for {format.name}.")
        if self.sheet is not None and self.sheet_by is not None:
            raise UsageError("--sheet-by names the sheets, so leave out --sheet.")
        if self.print0 and self.crlf:
            raise UsageError("give only one of -0 and --crlf.")
        if self.sheet is not None and not _SHEET_NAME.fullmatch(self.sheet):
            raise UsageError(
                f"Excel allows no sheet named {show(self.sheet)}. "
                "Give 1 to 31 characters, with none of [ ] : * ? / \\ and no ' at either end."
            )


def _number_format(text: str) -> tuple[str, str]:
    field, _, format = text.partition("=")
    if not (field and _NUMBER_FORMAT.fullmatch(format)):
        raise UsageError(
            f"--number-format takes a field and a format of Excel's, as in 'pay=#,##0.00', not {show(text)}."
        )
    return field, format
