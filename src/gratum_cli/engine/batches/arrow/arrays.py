"""Between Python's values and Arrow's arrays."""

import struct
from array import array as Integers
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.selection import Selection


def strings(texts: Sequence[str | None]) -> Any:
    encoded = [text.encode() if text else b"" for text in texts]
    offsets = Integers("i", accumulate(map(len, encoded), initial=0))
    return pa.StringArray.from_buffers(
        len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)), _validity(texts)
    )


def floats(values: Sequence[float | None]) -> Any:
    data = pa.py_buffer(struct.pack(f"{len(values)}d", *(value or 0 for value in values)))
    return pa.Array.from_buffers(pa.float64(), len(values), [_validity(values), data])


def _validity(values: Sequence[Any]) -> Any:
    return _flags(bytes(value is not None for value in values)).buffers()[1] if None in values else None


@lru_cache
def text_scalar(text: str | None) -> Any:
    return strings([text])[0]


def one_value(data: bytes) -> Any:
    """A binary array of one value. It is a copy, so that Arrow's threads can free it while Python exits."""
    buffer = pa.allocate_buffer(len(data))
    memoryview(buffer).cast("B")[:] = data
    return pa.Array.from_buffers(pa.binary(), 1, [None, pa.py_buffer(Integers("i", [0, len(data)])), buffer])


def joined(array: Any, separator: str) -> bytes:
    whole = pa.ListArray.from_arrays(integers([0, len(array)]), array)
    return characters(pc.binary_join(whole, text_scalar(separator)))


def characters(array: Any) -> bytes:
    """All the strings of an array, with nothing between them."""
    return bytes(character_view(array))


def character_view(array: Any) -> memoryview:
    _, offsets, data = array.buffers()
    if not (len(array) and data):
        return memoryview(b"")
    starts = memoryview(offsets)[: 4 * (array.offset + len(array) + 1)].cast("i")
    return memoryview(data)[starts[array.offset] : starts[-1]]


def integers(values: Iterable[int]) -> Any:
    packed = Integers("i", values)
    return pa.Array.from_buffers(pa.int32(), len(packed), [None, pa.py_buffer(packed)])


def select(array: Any, selection: Selection) -> Any:
    return array.take(_chosen(selection)) if selection.mask is None else array.filter(_chosen(selection))


@lru_cache(maxsize=4)  # the columns of a batch share their selections
def _chosen(selection: Selection) -> Any:
    return integers(selection.indexes) if selection.mask is None else _flags(selection.mask)


def _flags(mask: bytes) -> Any:
    return pa.Array.from_buffers(pa.uint8(), len(mask), [None, pa.py_buffer(mask)]).cast(pa.bool_())


def mask_of(truths: Any) -> bytes:
    return bytes(items(truths.cast(pa.uint8()), "B"))


def items(array: Any, code: Any) -> Any:
    """A view of an array of numbers, with no regard to nulls. `code` is their type, as `struct` names it."""
    width = array.type.byte_width
    return memoryview(array.buffers()[1].slice(array.offset * width, len(array) * width)).cast("B").cast(code)


@lru_cache
def float_scalar(value: float) -> Any:
    return floats([value])[0]
