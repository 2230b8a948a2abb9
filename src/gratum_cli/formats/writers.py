"""What every writer is told."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from gratum_cli.engine import Batch
from gratum_cli.errors import Failure
from gratum_cli.values.data_types import Types

_NONE: Mapping[str, Any] = {}


class WriteOptions(NamedTuple):
    columns: Sequence[str] = ()  # else all fields of all rows
    delimiter: str = ","
    encoding: str = "utf-8"
    line_end: str = "\n"
    quote_all: bool = False
    header: bool = True
    decimal_comma: bool = False
    excel: bool = False
    exact: bool = False  # no guard before formulas
    bom: bool = True  # where --excel asks for one; not in the middle of a file
    sheet: str | None = None
    sheet_by: str | None = None
    number_formats: Mapping[str, str] = _NONE
    types: Types = _NONE  # which every value must fit
    known_types: Callable[[], Types] = dict  # the context's `types`, which give way to values that do not fit
    pretty: bool = False
    single: bool = False  # the one row is the document, with no list around it

    @property
    def fields(self) -> list[str]:
        """Those that the options name, and that some row must have."""
        return [*self.columns, *self.number_formats, *([] if self.sheet_by is None else [self.sheet_by])]


def single_row(batches: Iterable[Batch]) -> Batch:
    found = None
    for batch in filter(None, batches):
        if found or len(batch) > 1:
            raise Failure("--single is for one row, but there are more. Leave it out, or put limit 1 before.")
        found = batch
    if not found:
        raise Failure("--single is for one row, but there is none.")
    return found
