"""Columns in Arrow arrays, whose cells become Python objects only if a step looks at them.

Import this only where the input is large. No Python value is handed to Arrow to convert, because that
would import pandas wherever it is installed.
"""

from array import array as Integers
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.column import Column, Selection, decode_cells
from gratum_cli.engine.values import encode, encode_lines

MIN_ROWS = 100  # for fewer, the calls cost more than they save
_UNESCAPED = bytes(set(range(0x20, 0x100)) - set(b'"\\'))
_CELLS_AT_ONCE = 2**16


class ArrowColumn(Column):
    """An array of strings, which is made on first use."""

    def __init__(self, make: Callable[[], Any], size: int) -> None:
        self._make, self.size = make, size
        self._part_of: tuple[Column, Selection] | None = None

    @cached_property
    def array(self) -> Any:
        return self._make()

    @cached_property
    def present(self) -> bytes:
        return b"\1" * self.size

    @cached_property
    def values(self) -> list[Any]:
        if self._part_of and "values" in vars(self._part_of[0]):
            return self._part_of[1].of(self._part_of[0].values)
        return self._decode()

    def select(self, selection: Selection) -> Column:
        kind = TextColumn if isinstance(self, TextColumn) else JsonColumn
        part = kind(lambda: _select(self.array, selection), len(selection))
        part._part_of = self, selection
        return part

    def encode_all(self, columns: Mapping[str, Column], size: int) -> bytes | None:
        in_arrow = sum(isinstance(column, ArrowColumn) for column in columns.values())
        return _json_lines(columns, size) if size >= MIN_ROWS and 2 * in_arrow >= len(columns) else None


class TextColumn(ArrowColumn):
    """Each string is a value. There may be nulls."""

    @cached_property
    def cells(self) -> list[Any]:
        return self.values

    @cached_property
    def kinds(self) -> frozenset[type]:
        nulls = self.array.null_count
        return frozenset([str] * (nulls < self.size) + [type(None)] * (nulls > 0))

    def _decode(self) -> list[Any]:
        values: list[Any] = self.array.to_pylist()
        return values


class JsonColumn(ArrowColumn):
    """Each string is the JSON of a value, which is how a number keeps its spelling."""

    @cached_property
    def json(self) -> bytes:
        return b"[%b]" % joined(self.array, ",")

    @cached_property
    def cells(self) -> list[Any]:
        return decode_cells(self.json)

    @cached_property
    def kinds(self) -> frozenset[type]:
        """Its characters tell where all are whole numbers, or all have a fraction."""
        text = characters(self.array)
        others = text.translate(None, b"-0123456789")
        if self.size and others in (b"", b"." * self.size):
            return frozenset([float if others else int])
        return frozenset(map(type, self.values))


def strings(texts: Sequence[str | None]) -> Any:
    encoded = [text.encode() if text else b"" for text in texts]
    valid = _flags(bytes(text is not None for text in texts)).buffers()[1] if None in texts else None
    offsets = Integers("i", accumulate(map(len, encoded), initial=0))
    return pa.StringArray.from_buffers(
        len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)), valid
    )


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
    return bytes(_characters(array))


def _characters(array: Any) -> memoryview:
    _, offsets, data = array.buffers()
    if not (len(array) and data):
        return memoryview(b"")
    starts = memoryview(offsets)[: 4 * (array.offset + len(array) + 1)].cast("i")
    return memoryview(data)[starts[array.offset] : starts[-1]]


def integers(values: Iterable[int]) -> Any:
    packed = Integers("i", values)
    return pa.Array.from_buffers(pa.int32(), len(packed), [None, pa.py_buffer(packed)])


def _select(array: Any, selection: Selection) -> Any:
    return array.take(_chosen(selection)) if selection.mask is None else array.filter(_chosen(selection))


@lru_cache(maxsize=4)  # the columns of a batch share their selections
def _chosen(selection: Selection) -> Any:
    return integers(selection.indexes) if selection.mask is None else _flags(selection.mask)


def _flags(mask: bytes) -> Any:
    return pa.Array.from_buffers(pa.uint8(), len(mask), [None, pa.py_buffer(mask)]).cast(pa.bool_())


def _json_lines(columns: Mapping[str, Column], size: int) -> bytes:
    """One `take` weaves the cells and the text between them into lines. Arrow's join takes twice as long."""
    arrays, quotes = zip(*map(_as_json, columns.values()))
    before = ["{", *(f"{quote}," for quote in quotes[:-1])]
    between = [f"{text}{encode(name).decode()}:{quote}" for text, name, quote in zip(before, columns, quotes)]
    fixed = strings([*between, quotes[-1] + "}\n"])
    height, order, padding = _weave(len(arrays))
    parts = []
    for start in range(0, size, height):
        rows = min(height, size - start)
        pieces = [array.slice(start, rows) for array in arrays]
        if rows < height:
            filler = padding[rows:]
            pieces = [part for piece in pieces for part in (piece, filler)]
        wanted = order[: rows * (2 * len(arrays) + 1)]
        parts.append(_characters(pc.take(pa.concat_arrays([fixed, *pieces]), wanted, boundscheck=False)))
    return b"".join(parts)


@lru_cache(maxsize=8)
def _weave(width: int) -> tuple[int, Any, Any]:
    """How many rows are woven at once, the order of their pieces, and that many empty strings."""
    height, stride = max(_CELLS_AT_ONCE // width, 100), 2 * width + 1
    order = Integers("i", [at // 2 for at in range(stride)]) * height
    for column in range(width):
        first = width + 1 + column * height
        order[2 * column + 1 :: stride] = Integers("i", range(first, first + height))
    return height, integers(order), strings([""] * height)


def _as_json(column: Column) -> tuple[Any, str]:
    """The column's JSON as an array, and the quote that has still to go around each string of it."""
    if isinstance(column, JsonColumn):
        return column.array, ""
    if isinstance(column, TextColumn) and not column.array.null_count:
        array = column.array
        special = set(characters(array).translate(None, _UNESCAPED).decode())
        for character in sorted(special, reverse=True):  # the backslash first
            array = pc.replace_substring(array, character, encode(character).decode()[1:-1])
        return array, '"'
    lines = one_value(encode_lines(column.cells)[:-1]).view(pa.string())
    return pc.split_pattern(lines, "\n").values, ""
