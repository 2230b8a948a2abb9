"""A column of numbers and nulls as floats, for computing on all of them at once."""

from operator import sub
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import (
    characters,
    float_scalar,
    integers,
    items,
    mask_of,
    select,
    text_scalar,
)
from gratum_cli.engine.batches.column import Selection

EXACT = 2.0**53  # below this, floats compute with integers as Python's ints do
_DECIMAL = 1e15  # below this, a float is true to a decimal wherever its point is
_GLANCE = 400


class Numbers(NamedTuple):
    floats: Any
    whole: Any  # which of them stand for ints: True, False, or an array of both

    @classmethod
    def checked(cls, floats: Any, whole: Any) -> "Numbers | None":
        """None if a float cannot stand for some number."""
        if _largest(floats) >= EXACT:
            return None
        if whole is not False:  # no int is -0
            unsigned = pc.add(floats, float_scalar(0))
            floats = unsigned if whole is True else pc.if_else(whole, unsigned, floats)
        return cls(floats, whole)

    @classmethod
    def parse(cls, json: Any) -> "Numbers | None":
        """From the JSON of each value. None unless all are null, or numbers with no exponent."""
        marks = characters(json).translate(None, b"-0123456789")
        if marks.replace(b"null", b"").strip(b"."):
            return None
        if b"null" in marks:
            json = pc.if_else(pc.equal(json, text_scalar("null")), text_scalar(None), json)
        points = marks.count(b".")
        is_mixed = 0 < points < len(json) - json.null_count
        whole = pc.invert(pc.match_substring(json, ".")) if is_mixed else not points
        return cls.checked(json.cast(pa.float64()), whole)

    def select(self, selection: Selection) -> "Numbers":
        whole = self.whole if isinstance(self.whole, bool) else select(self.whole, selection)
        return Numbers(select(self.floats, selection), whole)

    def values(self) -> list[Any]:
        array = self.floats.cast(pa.int64()) if self.whole is True else self.floats
        code = "q" if self.whole is True else "d"
        values: list[Any] = array.to_pylist() if array.null_count else items(array, code).tolist()
        if isinstance(self.whole, bool):
            return values
        whole = mask_of(pc.and_kleene(self.whole, self.floats.is_valid()))
        return [int(value) if is_whole else value for value, is_whole in zip(values, whole)]

    def subtotals(self, groups: list[int], scale: int, noise: float) -> tuple[list[int], list[Any]] | None:
        """The same exact sums in fewer terms, if all numbers are within `noise` of whole ones once scaled."""
        if len(groups) < _GLANCE or 2 * len(set(groups[:_GLANCE])) > _GLANCE:
            return None
        scaled = pc.multiply(self.floats, float_scalar(scale))
        nearest = pc.round(scaled)
        errors = pc.abs(pc.subtract(pc.divide(nearest, scaled), float_scalar(1)))  # NaN for 0
        may_overflow = _largest(nearest) >= min(_DECIMAL, 2**62 / len(groups))
        if may_overflow or pc.greater_equal(errors, float_scalar(noise)).true_count:
            return None
        kinds = integers(groups)  # a group's ints and floats stay apart
        kinds = pc.add(kinds, kinds)
        kinds = kinds if isinstance(self.whole, bool) else pc.add(kinds, self.whole.cast(pa.int32()))
        order = pc.sort_indices(kinds)
        runs = pc.run_end_encode(kinds.take(order))
        running = items(pc.cumulative_sum(nearest.cast(pa.int64()).take(order)), "q")
        ends = [running[end - 1] for end in items(runs.run_ends, "i")]
        sums, found = list(map(sub, ends, [0, *ends])), runs.values.to_pylist()
        if max(map(abs, sums)) >= _DECIMAL:
            return None
        terms = [
            total // scale if self.whole is True or kind % 2 else total / scale
            for kind, total in zip(found, sums)
        ]
        return [kind // 2 for kind in found], terms


def _largest(floats: Any) -> float:
    return float(pc.max(pc.abs(floats)).as_py() or 0)
