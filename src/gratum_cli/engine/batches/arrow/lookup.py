"""Looks up the keys of a whole column, where Arrow's strings are those keys as they are."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import characters, integers, items, strings, text_scalar
from gratum_cli.engine.batches.arrow.columns import JsonColumn, TextColumn
from gratum_cli.engine.batches.column import Column

_MOST_DIGITS = 9  # so that the difference of two numbers fits 32 bits
_MOST_SLOTS_FOR_A_KEY = 4


class Lookup:
    def __init__(self, table: Mapping[Any, int], default: int) -> None:
        """No key in the table is blank."""
        self._table, self._default = table, integers([default])[0]

    @cached_property
    def _keys(self) -> Any:
        return strings([key for key in self._table if type(key) is str])

    @cached_property
    def _values(self) -> Any:
        return integers(value for key, value in self._table.items() if type(key) is str)

    def find(self, column: Column) -> list[int] | None:
        """None where a dict is faster, or the column has more than text or whole numbers, and nulls."""
        numbers = _whole_numbers(column)
        keys = column.array if isinstance(column, TextColumn) else numbers
        if keys is None:
            return None
        if numbers is not None and _are_short(numbers) and self._slots:
            found = self._in_slots(numbers.cast(pa.int32()))
        elif len(self._table) <= len(keys):  # Arrow hashes the whole table anew for each call
            found = self._values.take(pc.index_in(keys, self._keys))
        else:
            return None
        return list(items(pc.coalesce(found, self._default), "i"))

    @cached_property
    def _slots(self) -> tuple[int, Any] | None:
        """Where the short whole numbers lie close, as ids do: the lowest, and a value for each from there."""
        is_short = pc.match_substring_regex(self._keys, f"^(?:0|-?[1-9][0-9]{{0,{_MOST_DIGITS - 1}}})$")
        numbers = self._keys.filter(is_short).cast(pa.int32())
        low, high = pc.min_max(numbers).as_py().values()
        if low is None or high - low > _MOST_SLOTS_FOR_A_KEY * len(numbers):
            return None
        return low, self._values.filter(is_short).take(pc.index_in(integers(range(low, high + 1)), numbers))

    def _in_slots(self, numbers: Any) -> Any:
        assert self._slots
        low, slots = self._slots
        start, end = integers([low, low + len(slots)])
        inside = pc.and_(pc.greater_equal(numbers, start), pc.less(numbers, end))
        return slots.take(pc.if_else(inside, pc.subtract(numbers, start), pa.nulls(1, pa.int32())[0]))


def _whole_numbers(column: Column) -> Any:
    """Their digits, which are their keys, if the column has only those and nulls."""
    if not isinstance(column, JsonColumn):
        return None
    json = characters(column.array)
    marks = json.translate(None, b"-0123456789")
    if marks.replace(b"null", b"") or b"-0" in json:
        return None
    if not marks:
        return column.array
    return pc.if_else(pc.equal(column.array, text_scalar("null")), text_scalar(None), column.array)


def _are_short(numbers: Any) -> bool:
    return (pc.max(pc.binary_length(numbers)).as_py() or 0) <= _MOST_DIGITS
