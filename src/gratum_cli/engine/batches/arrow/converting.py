"""JSON as columns in Arrow, for the steps that hand all of their input to Arrow."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import strings, text_scalar
from gratum_cli.engine.batches.arrow.columns import ArrowColumn, JsonColumn, TextColumn, as_json_array
from gratum_cli.engine.batches.column import Column


def in_arrow(column: Column) -> Column:
    """Every value keeps its spelling. What is absent becomes null."""
    if isinstance(column, ArrowColumn) and column.size:
        return column
    array = as_json_array(column) if column.cells else strings([])
    return JsonColumn(lambda: array, len(array))


def distinct(column: Column) -> Column:
    """Each cell of a column in Arrow, once."""
    if isinstance(column, TextColumn):
        return Column(column.array.unique().to_pylist())
    array = as_json_array(column).unique()
    return JsonColumn(lambda: array, len(array))


def as_json(array: Any) -> Any:
    """The JSON of each integer or boolean."""
    return pc.coalesce(array.cast(pa.string()), text_scalar("null"))
