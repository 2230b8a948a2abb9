"""A column of decimals and nulls, for computing on all of them at once.

Each is held as a whole number of units, such as cents, in a float, where arithmetic is exact up to a limit.
"""

from typing import NamedTuple

import numpy as np

from gratum_cli.engine.batches.selection import Selection
from gratum_cli.engine.batches.vectors import Vector, chosen
from gratum_cli.engine.batches.vectors.numerals import written

MAX_UNITS = 1e15  # below this, a float is true to a decimal wherever its point is
MAX_SCALE = 15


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
    def spelt(cls, floats: Vector, places: Vector) -> "Numbers | None":
        """From the floats of numbers that were written with these places, and no exponent."""
        scale = int(places.max(initial=0))
        if scale > MAX_SCALE or (np.abs(floats) >= MAX_UNITS).any():  # so that the product cannot overflow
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

    def json(self) -> bytes:
        """As one array."""
        return b"[%b]" % written(*self)[:-1].data
