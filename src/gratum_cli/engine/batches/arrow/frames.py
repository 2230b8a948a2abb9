"""Columns as Arrow's own bytes, which another process can use without parsing them."""

from collections.abc import Mapping

import pyarrow as pa

from gratum_cli.engine.batches.arrow.columns import as_array, from_array
from gratum_cli.engine.batches.column import Column


def to_frame(columns: Mapping[str, Column]) -> memoryview:
    arrays = list(map(as_array, columns.values()))
    batch = pa.RecordBatch.from_arrays(arrays, list(columns))
    _write(batch, counter := pa.MockOutputStream())  # a buffer that grows would be copied many times
    _write(batch, pa.FixedSizeBufferWriter(frame := pa.allocate_buffer(counter.size())))
    return memoryview(frame).cast("B")


def _write(batch: pa.RecordBatch, stream: pa.NativeFile) -> None:
    with pa.ipc.new_stream(stream, batch.schema) as writer:
        writer.write_batch(batch)


def from_frame(frame: bytes) -> tuple[dict[str, Column], int]:
    """The columns, and the number of rows."""
    batch = pa.ipc.open_stream(frame).read_next_batch()
    return {name: from_array(array) for name, array in zip(batch.schema.names, batch.columns)}, len(batch)
