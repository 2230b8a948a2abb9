"""What a user can say about a CSV file. All that is left unsaid is found out."""

from collections.abc import Sequence
from typing import NamedTuple

from gratum_cli.errors import UsageError
from gratum_cli.formats.csv.dialect import Dialect
from gratum_cli.values import show

INFER_ROWS = 10_000


class Options(NamedTuple):
    delimiter: str | None = None
    encoding: str | None = None
    skip: int | None = None
    header: bool = True
    columns: Sequence[str] | None = None
    header_rows: int = 1
    quote: str | None = '"'
    escape: str | None = None
    comment: str | None = None
    exact: bool = False  # whether the ' before a formula stays
    unescape: bool = False
    nulls: Sequence[str] = ()
    verbatim: bool = False  # NA stays text, a last empty column stays, and `keep_empty` keeps empty lines
    strict: bool = False
    keep_empty: bool = False
    text: bool = False
    text_fields: Sequence[str] = ()
    decimal_mark: str | None = None
    infer_rows: int = INFER_ROWS

    @property
    def has_header(self) -> bool:
        return self.header and self.columns is None

    @property
    def finds_titles(self) -> bool:
        return self.has_header and self.skip is None

    def dialect(self, separator: str | None) -> Dialect:
        return Dialect(separator, self.quote, self.escape, self.comment)


def with_tabs(text: str) -> str:
    return "\t" if text.lower() == "tab" else text.replace("\\t", "\t")


def parse_separator(text: str, quotes: bool = True) -> str:
    separator = with_tabs(text)
    if not separator or "\n" in separator or "\r" in separator or (quotes and '"' in separator):
        raise UsageError(f"{show(text)} cannot be a separator: that is text with no quote or line end.")
    return separator
