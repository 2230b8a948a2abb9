"""From bytes to batches. Each format's module has `read(stream, name, ctx, options=None)`.

`name` is the location, for messages. Batches carry it as `origin`, and their lines as `numbers`.
"""

import importlib
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from gratum_cli.engine import Batch, Context

TABULAR = ("csv", "tsv", "xlsx", "parquet")  # all rows of a file have the same fields
FORMATS = (*TABULAR, "json", "jsonl", "xml", "lines")
TEXTS = ("csv", "tsv", "json", "jsonl", "lines")  # they do not say what their encoding is
_MODULES = {
    "xlsx": "excel.reader",
    "csv": "csv.reader",
    "tsv": "csv.tsv",
    "json": "json.reader",
    "jsonl": "json.lines_reader",
    "parquet": "parquet.reader",
}


def read(format: str, stream: BinaryIO, name: str, ctx: Context, options: Any = None) -> Iterator[Batch]:
    """`options` are the format's own; None gives its defaults."""
    module = importlib.import_module(f"{__package__}.{_MODULES.get(format, format)}")
    batches: Iterable[Batch] = module.read(stream, name, ctx, options)
    return iter(batches)
