"""The kinds of columns."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import (
    characters,
    cut_out,
    joined,
    one_value,
    packed,
    select,
    strings,
    to_vector,
    unpacked,
)
from gratum_cli.engine.batches.arrow.interleaving import json_lines
from gratum_cli.engine.batches.column import Column, decode_cells, mostly_in_arrow
from gratum_cli.engine.batches.repeated_keys import RepeatedKey
from gratum_cli.engine.batches.selection import Selection
from gratum_cli.engine.batches.vectors.numerals import decimal_places, item_ends
from gratum_cli.engine.batches.vectors.numeric import Numbers
from gratum_cli.values import encode, encode_lines

_UNESCAPED = bytes(set(range(0x20, 0x100)) - set(b'"\\'))
_GLANCE = 400
_DIGITS = b"-0123456789"
_KINDS = {b"": int, b".": float, b"true": bool, b"false": bool, b"null": type(None)}  # without those digits


class ArrowColumn(Column):
    """An array of strings, which is made on first use."""

    in_arrow = True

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
        if self._part_of and self._part_of[0].has_made("values"):
            return self._part_of[1].of(self._part_of[0].values)
        return self._decode()

    @cached_property
    def coded(self) -> tuple[Column, Sequence[int]] | None:
        if self.size < _GLANCE or 2 * len((start := self.array[: 5 * _GLANCE]).unique()) > len(start):
            return None
        coded = self.array.dictionary_encode(null_encoding="encode")
        return self._alike(lambda: coded.dictionary, len(coded.dictionary)), to_vector(coded.indices).data

    def tested(self, test: Callable[[Column], bytes]) -> bytes:
        if not self.coded:
            return test(self)
        distinct, indexes = self.coded
        return bytes(np.frombuffer(test(distinct), np.uint8).take(indexes))

    def select(self, selection: Selection) -> Column:
        part = self._alike(lambda: select(self.array, selection), len(selection))
        part._part_of = self, selection
        return part

    def _alike(self, make: Callable[[], Any], size: int) -> "ArrowColumn":
        return (TextColumn if isinstance(self, TextColumn) else JsonColumn)(make, size)

    def encode_all(self, columns: Mapping[str, Column], size: int) -> bytes | None:
        if not mostly_in_arrow(columns, size):
            return None
        return json_lines({name: _as_json(column) for name, column in columns.items()})


class TextColumn(ArrowColumn):
    """Each string is a value. There may be nulls."""

    has_objects = False

    @cached_property
    def cells(self) -> list[Any]:
        return self.values

    @cached_property
    def kinds(self) -> frozenset[type]:
        nulls = self.array.null_count
        return frozenset([str] * (nulls < self.size) + [type(None)] * (nulls > 0))

    def _decode(self) -> list[Any]:
        if not self.coded:
            values: list[Any] = self.array.to_pylist()
            return values
        distinct, indexes = self.coded  # so each text is made, and hashed, only once
        return list(map(distinct.values.__getitem__, indexes))


class JsonColumn(ArrowColumn):
    """Each string is the JSON of a value, which is how a number keeps its spelling."""

    @cached_property
    def json(self) -> bytes:
        return b"[%b]" % joined(self.array, ",")

    @cached_property
    def cells(self) -> list[Any]:
        return decode_cells(self.json)

    @property
    def has_objects(self) -> bool:
        return b"{" in characters(self.array) and super().has_objects

    @cached_property
    def numbers(self) -> Numbers | None:
        if self._part_of and self._part_of[0].has_made("numbers") and (known := self._part_of[0].numbers):
            return known.select(self._part_of[1])
        text, edges = unpacked(array := self.array)
        if letters := np.count_nonzero((text < ord("-")) | (text > ord("9"))):
            nulls = text.take(edges[:-1]) == ord("n")
            if letters != len("null") * np.count_nonzero(nulls):
                return None
            array = packed(text, edges, nulls)
        return Numbers.spelt(to_vector(array.cast(pa.float64()), np.nan), decimal_places(text, edges[1:]))

    @cached_property
    def kinds(self) -> frozenset[type]:
        """Its characters tell them, unless it has exponents, nested values, or text among others."""
        if self.size and self.has_made("numbers") and self.numbers:
            return self.numbers.kinds()
        text = characters(self.array)
        others = text.translate(None, _DIGITS)
        if self.size and others in (b"", b"." * self.size):
            return frozenset([float if others else int])
        if not self.has_made("values"):
            if pc.starts_with(self.array, '"').true_count == self.size > 0:
                return frozenset([str])
            marks = set(self.json[1:-1].translate(None, _DIGITS).split(b","))
            if self.size and marks <= _KINDS.keys():
                return frozenset(map(_KINDS.__getitem__, marks))
        return frozenset(map(type, self.values))


class NumberColumn(JsonColumn):
    """Numbers that were computed as vectors. They are written out only if a step asks for more than sums."""

    def __init__(self, numbers: Numbers) -> None:
        super().__init__(lambda: _items(numbers.json()), len(numbers.units))
        self.numbers = numbers

    def select(self, selection: Selection) -> Column:
        assert self.numbers
        return NumberColumn(self.numbers.select(selection))


def _items(json: bytes) -> Any:
    """Of an array of numbers and nulls."""
    ends = item_ends(np.frombuffer(json, np.uint8))
    items = cut_out(json, np.append(1, ends[:-1] + 1), ends)
    return items[:0] if json == b"[]" else items


def _as_json(column: Column) -> tuple[Any, str]:
    """The column's JSON as an array, and the quote that has still to go around each string of it."""
    if isinstance(column, TextColumn) and not column.array.null_count:
        array = column.array
        special = set(characters(array).translate(None, _UNESCAPED).decode())
        for character in sorted(special, reverse=True):  # the backslash first
            array = pc.replace_substring(array, character, encode(character).decode()[1:-1])
        return array, '"'
    return as_json_array(column), ""


def as_array(column: Column) -> Any:
    """Text as Arrow's string type, and the JSON of other values as its binary type."""
    if isinstance(column, TextColumn):
        return column.array
    if not column.in_arrow and _is_text(column):
        return strings(column.values)
    return as_json_array(column).view(pa.binary())


def from_array(array: Any) -> Column:
    kind = TextColumn if array.type == pa.string() else JsonColumn
    return kind(partial(array.view, pa.string()), len(array))


def _is_text(column: Column) -> bool:
    """Whether it has only text and nulls, spelt as they would be written anew."""
    with suppress(RepeatedKey):
        return column.kinds <= {str, type(None)} and encode(column.values) == column.json
    return False


def as_json_array(column: Column) -> Any:
    if isinstance(column, JsonColumn):
        return column.array
    lines = one_value(encode_lines(column.cells)[:-1])
    return pc.split_pattern(lines, "\n").values
