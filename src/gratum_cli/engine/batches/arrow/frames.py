"""Columns as Arrow's own bytes, which another process can use without parsing them."""

from collections.abc import Mapping

import pyarrow as pa

from gratum_cli.engine.batches.arrow.columns import as_array, from_array
from gratum_cli.engine.batches.column import Column


def to_frame(columns: Mapping[str, Column]) -> memoryview:
    arrays = list(map(as_array, columns.values()))
    batch, frame = pa.RecordBatch.from_arrays(arrays, list(columns)), pa.BufferOutputStream()
    with pa.ipc.new_stream(frame, batch.schema) as writer:
        writer.write_batch(batch)
    return memoryview(frame.getvalue()).cast("B")


def from_frame(frame: bytes) -> tuple[dict[str, Column], int]:
    """The columns, and the number of rows."""
    batch = pa.ipc.open_stream(frame).read_next_batch()
    return {name: from_array(array) for name, array in zip(batch.schema.names, batch.columns)}, len(batch)
