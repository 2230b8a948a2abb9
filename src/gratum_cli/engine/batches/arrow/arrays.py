"""Between Python's values, NumPy's vectors and Arrow's arrays."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.selection import Selection
from gratum_cli.engine.batches.vectors import Vector, chosen

pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own reserves a gigabyte, and is no faster here

_KINDS = {
    pa.from_numpy_dtype(np.dtype(name)): np.dtype(name)
    for name in ("bool", "int32", "int64", "uint64", "float64")
}


def strings(texts: Sequence[str | None]) -> Any:
    encoded = [text.encode() if text else b"" for text in texts]
    edges = np.fromiter(accumulate(map(len, encoded), initial=0), np.int32, len(texts) + 1)
    nulls = np.array([text is None for text in texts]) if None in texts else None
    return packed(b"".join(encoded), edges, nulls)


def packed(text: Any, edges: Vector, nulls: Vector | None = None) -> Any:
    """The strings between these places in the text, which is not copied."""
    return pa.Array.from_buffers(
        pa.string(), len(edges) - 1, [_validity(nulls), pa.py_buffer(edges), pa.py_buffer(text)]
    )


def unpacked(array: Any) -> tuple[Vector, Vector]:
    """The bytes of all its strings, and the places between them."""
    _, offsets, text = array.buffers()
    if not (len(array) and text):
        return np.zeros(0, np.uint8), np.zeros(len(array) + 1, np.int32)
    edges = np.frombuffer(offsets, np.int32, len(array) + 1, 4 * array.offset)
    return np.frombuffer(text, np.uint8, edges[-1])[edges[0] :], edges - edges[0] if edges[0] else edges


def cut_out(text: Any, starts: Vector, ends: Vector) -> Any:
    """These parts of the text, which are in order. They are every second string, between the gaps."""
    edges = np.zeros(2 * len(starts) + 1, np.int32)
    edges[1::2], edges[2::2] = starts, ends
    # `take` sets aside half of what lies between the first and the last edge, which would fragment the heap.
    # So the first edge is moved. That makes the first gap invalid, but no gap is ever read.
    edges[0] = max(0, edges[-1] - 2 * (int((ends - starts).sum()) + len(starts)))
    parts = from_vector(np.arange(1, len(edges), 2, dtype=np.int32))
    return pc.take(packed(text, edges), parts, boundscheck=False)


def from_vector(vector: Vector, nulls: Vector | None = None) -> Any:
    data = np.packbits(vector, bitorder="little") if vector.dtype == bool else np.ascontiguousarray(vector)
    kind = pa.from_numpy_dtype(vector.dtype)
    return pa.Array.from_buffers(kind, len(vector), [_validity(nulls), pa.py_buffer(data)])


def to_vector(array: Any, null: float = 0) -> Vector:
    """Of numbers or booleans. It may share their memory, so never change it."""
    kind = _KINDS[array.type]
    if not len(array):
        return np.zeros(0, kind)
    validity, data = array.buffers()
    if kind == np.bool_:
        vector = _bits(data, array)
    else:
        vector = np.frombuffer(data, kind, len(array), kind.itemsize * array.offset)
    return np.where(_bits(validity, array), vector, kind.type(null)) if array.null_count else vector


def _bits(buffer: Any, array: Any) -> Vector:
    bits = np.unpackbits(np.frombuffer(buffer, np.uint8), count=array.offset + len(array), bitorder="little")
    return bits[array.offset :].view(bool)


def _validity(nulls: Vector | None) -> Any:
    return None if nulls is None else pa.py_buffer(np.packbits(~nulls, bitorder="little"))


@lru_cache
def text_scalar(text: str | None) -> Any:
    return strings([text])[0]


def one_value(data: bytes) -> Any:
    return packed(data, np.array([0, len(data)], np.int32))


def joined(array: Any, separator: str) -> bytes:
    whole = pa.ListArray.from_arrays(integers([0, len(array)]), array)
    return characters(pc.binary_join(whole, text_scalar(separator)))


def characters(array: Any) -> bytes:
    """All the strings of an array, with nothing between them."""
    return bytes(unpacked(array)[0])


def integers(values: Sequence[int]) -> Any:
    return from_vector(np.asarray(values, np.int32))


def select(array: Any, selection: Selection) -> Any:
    return array.take(from_vector(chosen(selection)))
