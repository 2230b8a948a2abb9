"""Exact sums for many groups, as whole units in machine integers, with no Decimal for a row."""

from array import array
from itertools import compress, count
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import float_scalar, integers, items
from gratum_cli.engine.batches.arrow.numeric import Numbers
from gratum_cli.values.decimals import UNLIMITED

_ROOM = 2**62


class UnitSums:
    def __init__(self, scale: int) -> None:
        self._scale = scale
        self._totals = array("q")
        self._marks = bytearray()  # for each group, one more than its most places, or 0 if it has no term
        self._used = 0.0  # no total is further from 0

    def add(self, groups: list[int], numbers: Numbers, known: int) -> bool:
        """Take in numbers with no nulls, for groups below `known`. False if they do not fit."""
        if numbers.scale > self._scale or not (scaled := numbers.rescaled(self._scale)):
            return False
        self._used += pc.sum(pc.abs(scaled.units)).as_py() or 0
        if self._used > _ROOM:
            return False
        totals, marks, new = self._totals, self._marks, known - len(self._marks)
        totals.frombytes(bytes(new * totals.itemsize))
        marks += bytes(new)
        for group, units in zip(groups, items(scaled.units.cast(pa.int64()), "q")):
            totals[group] += units
        for group, mark in self._higher_marks(groups, numbers):
            if mark > marks[group]:
                marks[group] = mark
        return True

    def _higher_marks(self, groups: list[int], numbers: Numbers) -> "zip[tuple[int, int]]":
        """Of the rows with more places than their group had, which soon are few."""
        numbered, marks = integers(groups), pc.add(numbers.places, float_scalar(1))
        marks = (pa.repeat(marks, len(groups)) if numbers.has_even_places else marks).cast(pa.uint8())
        known = pa.Array.from_buffers(pa.uint8(), len(self._marks), [None, pa.py_buffer(bytes(self._marks))])
        higher = pc.greater(marks, known.take(numbered))
        return zip(numbered.filter(higher).to_pylist(), marks.filter(higher).to_pylist())

    def terms(self) -> tuple[list[int], list[Any]]:
        """The groups that have a sum, and those sums."""
        units = [10 ** (self._scale - places) for places in range(self._scale + 1)]
        filled = compress(zip(self._totals, self._marks), self._marks)
        sums = [
            total // units[0] if mark == 1 else UNLIMITED.scaleb(total // units[mark - 1], 1 - mark)
            for total, mark in filled
        ]
        return list(compress(count(), self._marks)), sums
