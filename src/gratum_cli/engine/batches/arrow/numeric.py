"""A column of decimals and nulls, for computing on all of them at once.

Each is held as a whole number of units, such as cents, in a float, where arithmetic is exact up to a limit.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import (
    Vector,
    chosen,
    cut_out,
    from_vector,
    packed,
    text_scalar,
    to_vector,
    unpacked,
)
from gratum_cli.engine.batches.arrow.numerals import decimal_places
from gratum_cli.engine.batches.selection import Selection

MAX_UNITS = 1e15  # below this, a float is true to a decimal wherever its point is
MAX_SCALE = 15
MAX_WRITTEN_SCALE = 6  # past this, Arrow writes small numbers with an exponent


class Numbers(NamedTuple):
    units: Vector  # NaN for a null
    scale: int  # a unit is 10 ** -scale
    places: Vector  # how many each is written with

    @classmethod
    def checked(cls, units: Vector, scale: int, places: Vector | int) -> "Numbers | None":
        """None if some number has too many digits."""
        if scale > MAX_SCALE or (np.abs(units) >= MAX_UNITS).any():
            return None
        return cls(units, scale, np.full(len(units), places) if isinstance(places, int) else places)

    @classmethod
    def parse(cls, json: Any) -> "Numbers | None":
        """From the JSON of each value. None unless all are null, or short numbers with no exponent."""
        text, edges = unpacked(json)
        if letters := np.count_nonzero((text < ord("-")) | (text > ord("9"))):
            nulls = text.take(edges[:-1]) == ord("n")
            if letters != len("null") * np.count_nonzero(nulls):
                return None
            json = packed(text, edges, nulls)
        places = decimal_places(json)
        floats, scale = to_vector(json.cast(pa.float64()), np.nan), int(places.max(initial=0))
        if scale > MAX_SCALE or (np.abs(floats) >= MAX_UNITS).any():
            return None
        return cls.checked(np.rint(floats * 10**scale), scale, places)

    @property
    def nulls(self) -> Vector:
        return np.isnan(self.units)

    def kinds(self) -> frozenset[type]:
        """The types among their values."""
        nulls = self.nulls
        found = {type(None): nulls, int: ~nulls & (self.places == 0), float: ~nulls & (self.places > 0)}
        return frozenset(kind for kind, rows in found.items() if rows.any())

    def rescaled(self, scale: int) -> "Numbers | None":
        if scale == self.scale:
            return self
        return self.checked(self.units * 10 ** (scale - self.scale), scale, self.places)

    def select(self, selection: Selection) -> "Numbers":
        rows = chosen(selection)
        return Numbers(self.units.take(rows), self.scale, self.places.take(rows))

    def floats(self) -> Vector:
        return self.units / 10**self.scale

    def json(self) -> Any:
        """The JSON of each, if the scale is no more than MAX_WRITTEN_SCALE."""
        nulls = self.nulls
        units = from_vector(np.where(nulls, 0, self.units).astype(np.int64))
        texts = (units.view(pa.decimal64(18, self.scale)) if self.scale else units).cast(pa.string())
        if (self.places < self.scale).any():
            text, edges = unpacked(texts)
            surplus = self.scale - self.places + (self.places == 0)  # zeros, and perhaps the point
            texts = cut_out(text, edges[:-1], edges[1:] - surplus)
        return pc.if_else(from_vector(nulls), text_scalar("null"), texts) if nulls.any() else texts
