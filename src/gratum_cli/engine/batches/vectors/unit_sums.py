"""Exact sums by group, as whole units in machine integers, with no Decimal for a row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gratum_cli.engine.batches.vectors.numeric import Numbers
from gratum_cli.values.decimals import UNLIMITED

_ROOM = 2**62
_NO_TERM = -1


class UnitSums:
    def __init__(self, scale: int) -> None:
        self._scale = scale
        self._totals = np.zeros(0, np.int64)
        self._places = np.zeros(0, np.int32)  # the most that a term of each group has
        self._used = 0.0  # no total is further from 0

    def add(self, groups: Sequence[int], numbers: Numbers, known: int) -> bool:
        """Take in numbers with no nulls, for groups below `known`. False if they do not fit."""
        if numbers.scale > self._scale or not (scaled := numbers.rescaled(self._scale)):
            return False
        self._used += np.abs(scaled.units).sum()
        if self._used > _ROOM:
            return False
        if known > len(self._totals):
            more = 0, max(known - len(self._totals), len(self._totals) // 2)
            self._totals = np.pad(self._totals, more)
            self._places = np.pad(self._places, more, constant_values=_NO_TERM)
        numbered = np.asarray(groups, np.intp)
        np.add.at(self._totals, numbered, scaled.units.astype(np.int64))
        np.maximum.at(self._places, numbered, numbers.places.astype(np.int32))
        return True

    def terms(self) -> tuple[list[int], list[Any]]:
        """The groups that have a sum, and those sums."""
        groups = np.flatnonzero(self._places != _NO_TERM)
        places = self._places[groups].astype(np.int64)
        totals = self._totals[groups] // 10 ** (self._scale - places)
        pairs = zip(totals.tolist(), places.tolist())
        return groups.tolist(), [UNLIMITED.scaleb(total, -own) if own else total for total, own in pairs]
