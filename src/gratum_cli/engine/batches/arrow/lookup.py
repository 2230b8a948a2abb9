"""Looks up the keys of a whole column, where Arrow's strings are those keys as they are."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import characters, strings, text_scalar, to_vector
from gratum_cli.engine.batches.arrow.columns import JsonColumn, TextColumn
from gratum_cli.engine.batches.column import Column
from gratum_cli.engine.batches.vectors import Vector

_MOST_DIGITS = 18  # so that the difference of two numbers fits 64 bits
_MOST_SLOTS_FOR_A_KEY = 4


class Lookup:
    def __init__(self, table: Mapping[Any, int], default: int) -> None:
        """No key in the table is blank."""
        self._default = default
        self._keys = strings([key for key in table if type(key) is str])
        self._values = np.array([*(value for key, value in table.items() if type(key) is str), default])

    def find(self, column: Column) -> list[int] | None:
        """None where a dict is faster, or the column has more than text or whole numbers, and nulls."""
        numbers = _whole_numbers(column)
        keys = column.array if isinstance(column, TextColumn) else numbers
        if keys is None:
            return None
        found: list[int] | None = None
        if numbers is not None and _are_short(numbers) and self._slots:
            below, slots = self._slots
            found = slots.take(to_vector(numbers.cast(pa.int64()), below) - below, mode="clip").tolist()
        elif len(self._keys) <= len(keys):  # Arrow hashes the whole table anew for each call
            found = self._values.take(to_vector(pc.index_in(keys, self._keys), -1)).tolist()
        return found

    @cached_property
    def _slots(self) -> tuple[int, Vector] | None:
        """Where the whole numbers lie close, as ids do: one below them, and a value for each from there.

        The first and the last slot have the default.
        """
        is_short = pc.match_substring_regex(self._keys, f"^(?:0|-?[1-9][0-9]{{0,{_MOST_DIGITS - 1}}})$")
        numbers = to_vector(self._keys.filter(is_short).cast(pa.int64()))
        if not len(numbers) or np.ptp(numbers) > _MOST_SLOTS_FOR_A_KEY * len(numbers):
            return None
        below, slots = int(numbers.min()) - 1, np.full(np.ptp(numbers) + 3, self._default)
        slots[numbers - below] = self._values[:-1][to_vector(is_short)]
        return below, slots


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
