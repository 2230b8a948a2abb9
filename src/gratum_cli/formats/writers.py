"""What every writer is told."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class WriteOptions:
    columns: Sequence[str] = ()  # else all fields of all rows
    delimiter: str = ","
    encoding: str = "utf-8"
    line_end: str = "\n"
    quote_all: bool = False
    header: bool = True
    decimal_comma: bool = False
    excel: bool = False
    exact: bool = False  # no guard before formulas
    sheet: str | None = None
