"""Columns as Arrow's own bytes, which another process can use without parsing them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pyarrow as pa

from gratum_cli.engine.batches.arrow.columns import JsonColumn, TextColumn, as_json_array
from gratum_cli.engine.batches.column import Column


def to_frame(columns: Mapping[str, Column]) -> memoryview:
    """Text is sent as Arrow's string type, and the JSON of other values as its binary type."""
    arrays = [
        column.array if isinstance(column, TextColumn) else as_json_array(column).view(pa.binary())
        for column in columns.values()
    ]
    batch, frame = pa.RecordBatch.from_arrays(arrays, list(columns)), pa.BufferOutputStream()
    with pa.ipc.new_stream(frame, batch.schema) as writer:
        writer.write_batch(batch)
    return memoryview(frame.getvalue()).cast("B")


def from_frame(frame: bytes) -> tuple[dict[str, Column], int]:
    """The columns, and the number of rows."""
    batch = pa.ipc.open_stream(frame).read_next_batch()
    return {name: _column(array) for name, array in zip(batch.schema.names, batch.columns)}, len(batch)


def _column(array: Any) -> Column:
    kind = TextColumn if array.type == pa.string() else JsonColumn
    return kind(partial(array.view, pa.string()), len(array))
