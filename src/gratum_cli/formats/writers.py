"""From batches to bytes: a module for each format, with a function `write`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import BinaryIO

from gratum_cli.engine import Batch

FORMATS = ("csv", "tsv", "json", "jsonl", "xlsx", "parquet", "md")


@dataclass(frozen=True)
class Layout:
    """How the rows are to be written."""

    format: str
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


def write(batches: Iterable[Batch], stream: BinaryIO, layout: Layout, note: Callable[[str], None]) -> None:
    """Write all the rows. The stream need not be seekable, and stays open."""
    module = {"tsv": "csv.writer", "jsonl": "json.writer", "xlsx": "excel.writer", "md": "markdown"}.get(
        layout.format, f"{layout.format}.writer"
    )
    import_module(f"{__package__}.{module}").write(batches, stream, layout, note)
