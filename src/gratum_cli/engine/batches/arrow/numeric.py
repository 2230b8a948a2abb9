"""A column of decimals and nulls, for computing on all of them at once.

Each is held as a whole number of units, such as cents, in a float, where arithmetic is exact up to a limit.
"""

from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import (
    characters,
    float_scalar,
    select,
    text_scalar,
)
from gratum_cli.engine.batches.selection import Selection

MAX_UNITS = 1e15  # below this, a float is true to a decimal wherever its point is
MAX_SCALE = 15
MAX_WRITTEN_SCALE = 6  # past this, Arrow writes small numbers with an exponent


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


def _largest(floats: Any) -> float:
    return float(pc.max(pc.abs(floats)).as_py() or 0)
