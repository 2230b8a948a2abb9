"""Parquet's arrays as columns, which are neither read nor converted until a step looks at them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from pyarrow import types

from gratum_cli.engine import Batch, Column, Context, Table
from gratum_cli.engine.batches.arrow.arrays import characters, select, strings, to_vector
from gratum_cli.engine.batches.arrow.columns import JsonColumn, TextColumn, as_json_array
from gratum_cli.engine.batches.arrow.converting import as_json
from gratum_cli.engine.batches.selection import Selection
from gratum_cli.engine.batches.vectors import Vector
from gratum_cli.engine.batches.vectors.numeric import MAX_UNITS, Numbers
from gratum_cli.errors import Failure
from gratum_cli.formats.parquet.cells import cells, distinct_names, times
from gratum_cli.formats.parquet.row_groups import Part, RowGroups, once
from gratum_cli.formats.text import Note

_T = TypeVar("_T")
_MOST_PLACES = 5  # a float with more may be written with an exponent


def tables(file: RowGroups, indexes: list[int], ctx: Context) -> Iterator[Batch]:
    return (table(file, part, ctx) for index in indexes for part in file.parts(index))


def table(file: RowGroups, part: Part, ctx: Context) -> Table:
    columns = {
        field: Stored(read, part.size, f"{file.name}: the column {field}", partial(_note, ctx, field)).column(
            kind
        )
        for field, kind, read in zip(distinct_names(file.schema.names), file.schema.types, part.arrays)
    }
    return Table(columns, range(1, part.size + 1))


def _note(ctx: Context, field: str, text: str) -> None:
    ctx.note(f"{field}: {text}")


class Stored(NamedTuple):
    """One column of a batch, as the file has it."""

    read: Callable[[], pa.Array]
    size: int
    place: str  # for messages
    note: Note

    def made(self, convert: Callable[[pa.Array, Note], _T]) -> _T:
        array = self.read()
        try:
            return convert(array, self.note)
        except (pa.ArrowException, ValueError, OverflowError) as error:
            raise Failure(f"{self.place} cannot be read ({error}).") from error

    def selected(self, selection: Selection) -> "Stored":
        return self._replace(read=once(lambda: select(self.read(), selection)), size=len(selection))

    def column(self, kind: pa.DataType) -> Column:
        plain = kind.value_type if types.is_dictionary(kind) else kind
        if types.is_string(plain) or types.is_large_string(plain):
            return _StringColumn(self)
        if types.is_temporal(kind) and not types.is_duration(kind):
            return TextColumn(partial(self.made, times), self.size)
        if types.is_boolean(kind):
            return JsonColumn(partial(self.made, _json), self.size)
        if types.is_integer(kind) or types.is_decimal(kind) or types.is_floating(kind):
            return _NumberColumn(self)
        return _OtherColumn(self)


class _OtherColumn(Column):
    def __init__(self, stored: Stored) -> None:
        self._stored = stored

    @cached_property
    def cells(self) -> list[Any]:
        return self._stored.made(cells)


class _StringColumn(TextColumn):
    """Text that is stored as indexes into a dictionary is filtered and grouped as those."""

    def __init__(self, stored: Stored) -> None:
        super().__init__(partial(stored.made, _text), stored.size)
        self._stored = stored

    @cached_property
    def coded(self) -> tuple[Column, Sequence[int]] | None:
        array = self._stored.read()
        if not (types.is_dictionary(array.type) and 2 * len(array.dictionary) < self.size):
            return TextColumn(lambda: self.array, self.size).coded
        coded = array.indices.dictionary_encode(null_encoding="encode")  # in the order of the rows
        distinct = self._stored._replace(read=partial(array.dictionary.take, coded.dictionary))
        values = TextColumn(partial(distinct.made, _text), len(coded.dictionary))
        return values, to_vector(coded.indices).data

    def select(self, selection: Selection) -> Column:
        return _StringColumn(self._stored.selected(selection))


class _NumberColumn(JsonColumn):
    """Arithmetic takes the numbers as they are stored, with no text in between."""

    def __init__(self, stored: Stored) -> None:
        super().__init__(partial(stored.made, _json), stored.size)
        self._stored = stored

    @cached_property
    def numbers(self) -> Numbers | None:
        return _numbers(self._stored.read())

    @cached_property
    def kinds(self) -> frozenset[type]:
        return self.numbers.kinds() if self.size and self.numbers else frozenset(map(type, self.values))

    def select(self, selection: Selection) -> Column:
        return _NumberColumn(self._stored.selected(selection))

    def _decode(self) -> list[Any]:
        return super()._decode() if types.is_decimal(self._stored.read().type) else self._stored.made(cells)


def _text(array: pa.Array, note: Note) -> pa.Array:
    array.validate(full=True)  # Parquet does not check that it is UTF-8
    return array.cast(pa.string())


def _json(array: pa.Array, note: Note) -> pa.Array:
    if not types.is_floating(array.type):
        text = as_json(array)
        if b"E" not in characters(text):
            return text
    return as_json_array(Column(cells(array, note))) if len(array) else strings([])


def _numbers(array: pa.Array) -> Numbers | None:
    kind = array.type
    if types.is_integer(kind):
        return Numbers.checked(_floats(array), 0, 0)
    if types.is_decimal(kind):
        try:
            units = array.cast(pa.decimal64(18, kind.scale)).view(pa.int64())
        except pa.ArrowInvalid:
            return None
        return Numbers.checked(_floats(units), kind.scale, kind.scale)
    return _of_floats(_floats(array), array.null_count) if kind == pa.float64() else None


def _floats(array: pa.Array) -> Vector:
    return to_vector(array.cast(pa.float64(), safe=False), np.nan)


def _of_floats(floats: Vector, nulls: int) -> Numbers | None:
    """Each has the fewest places that give it back, and at least one, as its JSON has."""
    if np.count_nonzero(np.abs(floats) < MAX_UNITS) + nulls < len(floats):  # a NaN too must get its note
        return None
    places = np.ones(len(floats), np.int32)
    for scale in range(1, _MOST_PLACES + 1):
        units = np.rint(floats * 10**scale)
        has_more = np.abs(units / 10**scale - floats) > 0
        if not has_more.any():
            return Numbers.checked(units, scale, places)
        places += has_more
    return None
