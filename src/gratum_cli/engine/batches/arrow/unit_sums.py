"""Exact sums by group, as whole units in machine integers, with no Decimal for a row."""

from array import array
from itertools import compress, count
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import float_scalar, integers, items
from gratum_cli.engine.batches.arrow.numeric import MAX_SCALE, Numbers
from gratum_cli.values.decimals import UNLIMITED

_ROOM = 2**62
_FEWEST_ROWS, _ROWS_A_GROUP = 400, 2  # from here on, to sort the rows by group is quicker than a loop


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
        numbered, units, own = integers(groups), scaled.units.cast(pa.int64()), _marks_of(numbers)
        if len(groups) > _FEWEST_ROWS + _ROWS_A_GROUP * known:
            numbered, units, own = _by_group(numbered, units, own)
        for group, term in zip(items(numbered, "i"), items(units, "q")):
            totals[group] += term
        for group, mark in self._higher_marks(numbered, own):
            if mark > marks[group]:
                marks[group] = mark
        return True

    def _higher_marks(self, groups: Any, marks: Any) -> "zip[tuple[int, int]]":
        """Of the terms with more places than their group had, which soon are few."""
        known = pa.Array.from_buffers(pa.uint8(), len(self._marks), [None, pa.py_buffer(bytes(self._marks))])
        higher = pc.greater(marks, known.take(groups))
        return zip(groups.filter(higher).to_pylist(), marks.filter(higher).to_pylist())

    def terms(self) -> tuple[list[int], list[Any]]:
        """The groups that have a sum, and those sums."""
        units = [10 ** (self._scale - places) for places in range(self._scale + 1)]
        filled = compress(zip(self._totals, self._marks), self._marks)
        sums = [
            total // units[0] if mark == 1 else UNLIMITED.scaleb(total // units[mark - 1], 1 - mark)
            for total, mark in filled
        ]
        return list(compress(count(), self._marks)), sums


def _marks_of(numbers: Numbers) -> Any:
    marks = pc.add(numbers.places, float_scalar(1))
    return (pa.repeat(marks, len(numbers.units)) if numbers.has_even_places else marks).cast(pa.int32())


def _by_group(groups: Any, units: Any, marks: Any) -> tuple[Any, Any, Any]:
    """Each group once, with its sum and its highest mark."""
    order = pc.sort_indices(groups)
    runs = pc.run_end_encode(groups.take(order))
    one, step = integers([1, MAX_SCALE + 2])
    lasts = pc.subtract(runs.run_ends, one)
    running = pc.cumulative_sum(units.take(order)).take(lasts)
    bids = pc.add(pc.multiply(groups, step), marks)  # a running maximum, in which each group outbids the last
    highest = pc.subtract(pc.cumulative_max(bids.take(order)).take(lasts), pc.multiply(runs.values, step))
    return runs.values, pa.concat_arrays([running[:1], pc.pairwise_diff(running)[1:]]), highest
