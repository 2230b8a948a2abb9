"""A column of decimals and nulls, for computing on all of them at once.

Each is held as a whole number of units, such as cents, in a float, where arithmetic is exact up to a limit.
"""

from decimal import Decimal
from operator import sub
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import (
    characters,
    float_scalar,
    integers,
    items,
    select,
    text_scalar,
)
from gratum_cli.engine.batches.selection import Selection

MAX_UNITS = 1e15  # below this, a float is true to a decimal wherever its point is
MAX_SCALE = 15
MAX_WRITTEN_SCALE = 6  # past this, Arrow writes small numbers with an exponent
_GLANCE = 400


class Numbers(NamedTuple):
    units: Any
    scale: int  # a unit is 10 ** -scale
    places: Any  # how many each is written with: an array of floats, or one scalar for all

    @classmethod
    def checked(cls, units: Any, scale: int, places: Any) -> "Numbers | None":
        """None if some number has too many digits."""
        fits = scale <= MAX_SCALE and not pc.greater_equal(pc.abs(units), float_scalar(MAX_UNITS)).true_count
        return cls(units, scale, places) if fits else None

    @classmethod
    def parse(cls, json: Any) -> "Numbers | None":
        """From the JSON of each value. None unless all are null, or short numbers with no exponent."""
        marks = characters(json).translate(None, b"-0123456789")
        if marks.replace(b"null", b"").strip(b"."):
            return None
        if b"null" in marks:
            json = pc.if_else(pc.equal(json, text_scalar("null")), text_scalar(None), json)
        floats, zero = json.cast(pa.float64()), float_scalar(0)
        if b"." not in marks:
            return cls.checked(floats, 0, zero)
        points = pc.find_substring(json, ".")
        behind = pc.subtract(pc.subtract(pc.binary_length(json), points).cast(pa.float64()), float_scalar(1))
        places = pc.multiply(behind, pc.greater(points, zero).cast(pa.float64()))
        scale = int(_largest(places))
        if scale > MAX_SCALE:
            return None
        units = pc.round(pc.multiply(floats, float_scalar(10**scale)))
        return cls.checked(units, scale, float_scalar(scale) if pc.min(places).as_py() == scale else places)

    @property
    def has_even_places(self) -> bool:
        return isinstance(self.places, pa.Scalar)

    def kinds(self) -> frozenset[type]:
        """The types among their values."""
        nulls = self.units.null_count
        if nulls == len(self.units):
            return frozenset([type(None)])
        ends = (self.scale,) if self.has_even_places else pc.min_max(self.places).as_py().values()
        return frozenset([float if places else int for places in ends] + [type(None)] * (nulls > 0))

    def rescaled(self, scale: int) -> "Numbers | None":
        if scale == self.scale:
            return self
        units = pc.multiply(self.units, float_scalar(10 ** (scale - self.scale)))
        return self.checked(units, scale, self.places)

    def select(self, selection: Selection) -> "Numbers":
        places = self.places if self.has_even_places else select(self.places, selection)
        return Numbers(select(self.units, selection), self.scale, places)

    def json(self) -> Any:
        """The JSON of each, if the scale is no more than MAX_WRITTEN_SCALE."""
        longest = self.units.cast(pa.int64()).view(pa.decimal64(18, self.scale)).cast(pa.string())
        texts = longest
        for places in (
            () if self.has_even_places else set(self.places.unique().to_pylist()) - {None, self.scale}
        ):
            surplus = self.scale - int(places) + (not places)  # zeros, and perhaps the point
            shortened = pc.binary_slice(longest.view(pa.binary()), 0, -surplus).view(pa.string())
            texts = pc.if_else(pc.equal(self.places, float_scalar(places)), shortened, texts)
        return pc.coalesce(texts, text_scalar("null")) if texts.null_count else texts

    def subtotals(self, groups: list[int]) -> tuple[list[int], list[Any]] | None:
        """The same sums in fewer terms, and the group of each. There must be no nulls."""
        if len(groups) < _GLANCE or 2 * len(set(groups[:_GLANCE])) > _GLANCE:
            return None
        if _largest(self.units) * len(groups) >= 2**62:
            return None
        numbered = integers(groups)
        order = pc.sort_indices(numbered)
        runs = pc.run_end_encode(numbered.take(order))
        lasts = [end - 1 for end in items(runs.run_ends, "i")]

        def sums_of(array: Any) -> list[int]:
            running = items(pc.cumulative_sum(array.cast(pa.int64()).take(order)), "q")
            ends = list(map(running.__getitem__, lasts))
            return list(map(sub, ends, [0, *ends]))

        totals, scale = sums_of(self.units), self.scale
        if not scale:
            return runs.values.to_pylist(), totals
        places = [scale] * len(totals)
        if not self.has_even_places:  # the most in each group: a running maximum that each group outbids
            step = MAX_SCALE + 1
            bids = pc.add(pc.multiply(numbered, float_scalar(step)), self.places).cast(pa.int64())
            most = items(pc.cumulative_max(bids.take(order)), "q")
            places = [most[last] % step for last in lasts]
        terms = [Decimal(f"{total // 10 ** (scale - own)}e-{own}") for total, own in zip(totals, places)]
        return runs.values.to_pylist(), terms


def _largest(floats: Any) -> float:
    return float(pc.max(pc.abs(floats)).as_py() or 0)
