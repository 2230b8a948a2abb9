"""Held rows and ranks in Arrow, where they are cut, joined and sorted with no Python object for each."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import from_vector, strings, text_scalar, to_vector
from gratum_cli.engine.batches.arrow.columns import TextColumn, as_array, as_json_array, from_array
from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import Column
from gratum_cli.engine.batches.held import Held, Packed
from gratum_cli.engine.batches.lines import Lines
from gratum_cli.engine.batches.repeated_keys import RepeatedKey
from gratum_cli.engine.batches.table import PipedTable
from gratum_cli.engine.batches.vectors import Vector
from gratum_cli.values import PLAIN_NUMBER


class _InArrow(Packed):
    def __init__(self, data: Any) -> None:
        self.data = data

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, at: Any) -> Any:
        return type(self)(self.data[at]) if isinstance(at, slice) else self._item(range(len(self))[at])

    @abstractmethod
    def _item(self, index: int) -> Any: ...

    @property
    def size(self) -> int:
        return int(self.data.nbytes)

    def take(self, indexes: Sequence[int]) -> Self:
        wanted = np.asarray(indexes, np.intp)
        wanted = np.where(wanted < 0, wanted + len(self), wanted)  # these count from the end, as in a list
        return type(self)(self.data.take(from_vector(wanted)))


class PackedRows(_InArrow):
    """A record batch of the arrays that `as_array` gives."""

    @classmethod
    def of(cls, columns: Mapping[str, Column]) -> Self | None:
        """None if there are objects, which flat formats lay out by the first megabyte of their lines."""
        with suppress(RepeatedKey):
            if not any(column.has_objects for column in columns.values()):
                return cls(pa.RecordBatch.from_arrays(list(map(as_array, columns.values())), list(columns)))
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = list(map(_copy, self.data.columns))
        return type(self), (pa.RecordBatch.from_arrays(arrays, self.data.schema.names),)

    def columns(self) -> dict[str, Column]:
        return dict(zip(self.data.schema.names, map(from_array, self.data.columns)))

    def nulls(self) -> Self:
        """One row of them."""
        text, json = strings([None]), strings(["null"]).view(pa.binary())
        arrays = [text if kind == pa.string() else json for kind in self.data.schema.types]
        return type(self)(pa.RecordBatch.from_arrays(arrays, self.data.schema.names))

    def batch(self) -> Batch:
        return PipedTable(self.columns(), range(1, len(self) + 1))

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.batch().lines())

    def _item(self, index: int) -> bytes:
        return type(self)(self.data[index : index + 1]).batch().json()

    def sizes(self) -> Sequence[int]:
        return list(np.sum([to_vector(pc.binary_length(array)) for array in self.data.columns], 0).tolist())

    def stack(self, parts: Sequence[Held]) -> Self | None:
        tables = []
        for part in parts:
            packed = part if isinstance(part, PackedRows) else self._from_lines(list(part))
            if not packed or packed.data.schema.names != self.data.schema.names:
                return None
            tables.append(packed.data)
        if not all(table.schema.equals(tables[0].schema) for table in tables):
            tables = _with_same_types(tables)
        with suppress(pa.ArrowInvalid):  # an array has room for 2 GB
            return type(self)(pa.concat_batches(tables))
        return None

    def _from_lines(self, lines: list[bytes]) -> Self | None:
        """None unless the columns give the very same lines back."""
        with suppress(RepeatedKey):  # which only matters to a step that reads it
            columns = Lines(lines).columns()
            packed = self.of(columns) if list(columns) == self.data.schema.names else None
            return packed if packed and list(packed) == lines else None
        return None


def _with_same_types(tables: list[Any]) -> list[Any]:
    """A column that is text in only some of the tables becomes JSON in all."""
    mixed = [len(set(types)) > 1 for types in zip(*(table.schema.types for table in tables))]
    return [
        pa.RecordBatch.from_arrays(
            [
                as_json_array(from_array(array)).view(pa.binary()) if is_mixed else array
                for array, is_mixed in zip(table.columns, mixed)
            ],
            table.schema.names,
        )
        for table in tables
    ]


class PackedRanks(_InArrow):
    """An array of floats or one of strings, with null for a blank."""

    @classmethod
    def of(cls, column: Column) -> Self | None:
        """None unless all are short numbers, or all are text that is no number."""
        if numbers := column.numbers:
            return cls(_floats(numbers.floats()))
        if not isinstance(column, TextColumn):
            return None
        texts = column.array
        if pc.match_substring_regex(texts, f"^(?:{PLAIN_NUMBER})$").true_count:
            return None
        blank = pc.equal(texts, text_scalar(""))
        return cls(pc.if_else(blank, text_scalar(None), texts) if blank.true_count else texts)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (_copy(self.data),)

    def __iter__(self) -> Iterator[Any]:
        yield from self.data.to_pylist()

    def _item(self, index: int) -> Any:
        return self.data[index].as_py()

    def stack(self, parts: Sequence[Held]) -> Self | None:
        arrays = [part.data if isinstance(part, PackedRanks) else self._from_list(part) for part in parts]
        if all(array is not None and array.type == self.data.type for array in arrays):
            with suppress(pa.ArrowInvalid):
                return type(self)(pa.concat_arrays(arrays))
        return None

    def _from_list(self, ranks: Held) -> Any:
        kinds = set(map(type, ranks)) - {type(None)}
        if self.data.type == pa.string():
            return strings(ranks) if kinds <= {str} else None
        is_exact = kinds <= {int, float} and max(map(abs, filter(None, ranks)), default=0) < 2**53
        return _floats(np.array(ranks, float)) if is_exact else None


def _floats(vector: Vector) -> Any:
    return from_vector(vector, nulls=np.isnan(vector))


def _copy(array: Any) -> Any:
    """The pickle of a slice would hold the whole array."""
    return pa.concat_arrays([array])


def arrange_packed(columns: Sequence[Any], descending: Sequence[bool]) -> Sequence[int]:
    """Arrow's sort is stable, puts nulls last in both directions, and orders text by code point."""
    keys = [(str(at), "descending" if down else "ascending") for at, down in enumerate(descending)]
    table = pa.RecordBatch.from_arrays([column.data for column in columns], [name for name, _ in keys])
    return memoryview(to_vector(pc.sort_indices(table, sort_keys=keys)).astype(np.intp))
