"""The options of `save` and `to` that say how rows are written."""

import re
from dataclasses import dataclass
from typing import Annotated

from typer import Option

from gratum_cli.commands import Role
from gratum_cli.errors import UsageError
from gratum_cli.formats.csv.delimiter import parse_separator
from gratum_cli.formats.text import check_encoding
from gratum_cli.formats.writers import FORMATS, Layout
from gratum_cli.values import parse_fields, show

FORMAT_NAMES = f"{', '.join(FORMATS[:-1])} or {FORMATS[-1]}"
_OTHER_NAMES = {"ndjson": "jsonl", "jsonlines": "jsonl", "markdown": "md", "tab": "tsv", "pq": "parquet"}
_CSV_OPTIONS = ("delimiter", "encoding", "crlf", "quote_all", "no_header", "decimal_comma", "excel", "exact")
_SHEET_NAME = re.compile(r"(?!')[^\[\]:*?/\\\x00-\x1f]{1,31}(?<!')")


def known_format(name: str) -> str | None:
    name = _OTHER_NAMES.get(name.lower(), name.lower())
    return name if name in FORMATS else None


@dataclass
class LayoutOptions:
    columns: Annotated[
        str | None,
        Option(metavar="FIELDS", help="Write only these, in this order, as the rows come."),
        Role.FIELDS,
    ] = None
    delimiter: Annotated[
        str | None, Option("--delimiter", "-d", metavar="TEXT", help="CSV: the separator; \\t is a tab.")
    ] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="CSV: another encoding than UTF-8.")] = None
    crlf: Annotated[bool, Option("--crlf", help="CSV: end lines as Windows does.")] = False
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

    def layout(self, name: str) -> Layout:
        if not (format := known_format(name)):
            raise UsageError(f"there is no format {show(name)}. Choose {FORMAT_NAMES}.")
        self._check_fit(format)
        usual = "\t" if format == "tsv" else ","
        return Layout(
            format,
            columns=() if self.columns is None else parse_fields(self.columns),
            delimiter=parse_separator(usual if self.delimiter is None else self.delimiter),
            encoding=check_encoding(self.encoding or "utf-8"),
            line_end="\r\n" if self.crlf else "\n",
            quote_all=self.quote_all,
            header=not self.no_header,
            decimal_comma=self.decimal_comma,
            excel=self.excel,
            exact=self.exact,
            sheet=self.sheet,
        )

    def _check_fit(self, format: str) -> None:
        for option in _CSV_OPTIONS:
            if getattr(self, option) and format not in ("csv", "tsv"):
                raise UsageError(f"--{option.replace('_', '-')} is for csv and tsv, not for {format}.")
        if self.sheet is not None and format != "xlsx":
            raise UsageError(f"--sheet is for xlsx, not for {format}.")
        if self.sheet is not None and not _SHEET_NAME.fullmatch(self.sheet):
            raise UsageError(
                f"Excel allows no sheet named {show(self.sheet)}. "
                "Give 1 to 31 characters, with none of [ ] : * ? / \\ and no ' at either end."
            )
