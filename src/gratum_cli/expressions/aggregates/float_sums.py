"""Exact sums of short decimals, from floats, which take a third of the time of Decimals.

A float sum is rounded to its places in the end. That is exact while its error stays under half a unit.
"""

from collections.abc import Sequence
from decimal import Decimal
from itertools import compress, count
from typing import Any

from gratum_cli.values import AS_ZEROS

MAX_PLACES = 6
_ROOM = 2**50  # for the count of terms times their size in units. The error is at most 2**-53 of that.


def most_places(json: bytes) -> int | None:
    """Of an array of numbers. None if one has an exponent, or too many places or digits."""
    shapes = json.translate(AS_ZEROS)
    if b"e" in shapes or b"0" * 16 in shapes:
        return None
    return next((places for places in range(MAX_PLACES + 1) if b".0" + b"0" * places not in shapes), None)


class FloatSums:
    """Only for the `groups` whose totals have all these places already, since a float tells none."""

    def __init__(self, places: int) -> None:
        self.places, self.groups = places, set[int]()
        self._totals: list[float] = []
        self._terms, self._size = 0, 0.0

    def add(self, groups: Sequence[int], values: list[Any], known: int) -> bool:
        """For groups below `known`. False if there is no room."""
        terms, size = self._terms + len(values), self._size + sum(map(abs, values))
        if (terms + 1) * size * 10**self.places > _ROOM:
            return False
        self._terms, self._size, totals = terms, size, self._totals
        totals += [0.0] * (known - len(totals))
        for group, value in zip(groups, values):
            totals[group] += value
        return True

    def release(self) -> tuple[list[int], list[Any]]:
        """The groups that have a sum, and those sums. It then starts afresh."""
        totals, self._totals, self._terms, self._size = self._totals, [], 0, 0.0
        sums = [Decimal(f"{total:.{self.places}f}") for total in totals if total]
        return list(compress(count(), totals)), sums
