"""What a user can say about a CSV file. All that is left unsaid is found out."""

from collections.abc import Sequence
from dataclasses import dataclass

INFER_ROWS = 10_000


@dataclass(frozen=True)
class Options:
    delimiter: str | None = None
    encoding: str | None = None
    skip: int | None = None
    header: bool = True
    columns: Sequence[str] | None = None
    quotes: bool = True
    unescape: bool = False
    nulls: Sequence[str] = ()
    strict: bool = False
    keep_empty: bool = False
    text: bool = False
    text_fields: Sequence[str] = ()
    decimal_comma: bool = False
    infer_rows: int = INFER_ROWS
