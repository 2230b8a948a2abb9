"""Exact sums, which have as many places as the term with the most."""

from collections.abc import Sequence
from decimal import Context, Decimal, localcontext
from itertools import compress
from math import isinf
from operator import mul, not_
from typing import TYPE_CHECKING, Any, Self

from gratum_cli.engine import Column, Selection
from gratum_cli.errors import Failure
from gratum_cli.expressions.aggregates.float_sums import FloatSums, most_places
from gratum_cli.expressions.aggregates.functions import Count, Function
from gratum_cli.expressions.results import to_column
from gratum_cli.values.decimals import UNLIMITED, decode_decimals, divide

if TYPE_CHECKING:
    from gratum_cli.engine.batches.vectors.numeric import Numbers
    from gratum_cli.engine.batches.vectors.unit_sums import UnitSums

_ROOTS = Context(40, Emin=UNLIMITED.Emin, Emax=UNLIMITED.Emax)  # far more digits than a float has


def _places(total: Any) -> int:
    return max(0, -int(total.as_tuple().exponent)) if isinstance(total, Decimal) else 0


class Sum(Function):
    takes_numbers = True

    def __init__(self) -> None:
        self._totals: list[Any] = [None]
        self._in_units: UnitSums | None = None  # terms that are not yet in the totals
        self._in_floats: FloatSums | None = None

    def __getstate__(self) -> dict[str, Any]:
        self._catch_up()
        return vars(self) | {"_in_floats": None}

    def reserve(self, groups: int) -> None:
        self._totals += [None] * (groups - len(self._totals))

    def add(self, groups: Sequence[int], column: Column) -> None:
        if column.numbers and self._add_units(groups, column.numbers):
            return
        if column.kinds <= {int}:
            terms = column.values
        elif self._add_floats(groups, column):
            return
        else:
            terms = decode_decimals(column.json)
        self._add_terms(groups, terms)

    def _add_units(self, groups: Sequence[int], numbers: "Numbers") -> bool:
        from gratum_cli.engine.batches.vectors.unit_sums import UnitSums

        if self._in_units and self._in_units.add(groups, numbers, len(self._totals)):
            return True
        self._catch_up()
        self._in_units = UnitSums(numbers.scale)
        return self._in_units.add(groups, numbers, len(self._totals))

    def _catch_up(self) -> None:
        if self._in_floats:
            self._add_terms(*self._in_floats.release())
        if self._in_units:
            self._add_terms(*self._in_units.terms())
            self._in_units = None

    def merge(self, later: Self, groups: Sequence[int]) -> None:
        later._catch_up()
        filled = {group: total for group, total in zip(groups, later._totals) if total is not None}
        self._add_terms(list(filled), list(filled.values()))

    def _add_terms(self, groups: Sequence[int], terms: list[Any]) -> None:
        totals = self._totals
        with localcontext(UNLIMITED):
            for group, term in zip(groups, terms):
                total = totals[group]
                totals[group] = term if total is None else total + term

    def _add_floats(self, groups: Sequence[int], column: Column) -> bool:
        """It pays where groups repeat."""
        if len(self._totals) > len(groups) or (places := most_places(column.json)) is None:
            return False
        if not self._in_floats or places > self._in_floats.places:
            self._catch_up()
            self._in_floats = FloatSums(places)
        sums, values = self._in_floats, column.values
        is_known = bytes(() if sums.groups.issuperset(groups) else map(sums.groups.__contains__, groups))
        known = (
            (list(compress(groups, is_known)), list(compress(values, is_known)))
            if is_known
            else (groups, values)
        )
        if not sums.add(*known, len(self._totals)):
            self._catch_up()
            if not sums.add(*known, len(self._totals)):
                return False
        if is_known:
            others = Selection(mask=bytes(map(not_, is_known)))
            self._add_terms(new := others.of(groups), decode_decimals(column.select(others).json))
            sums.groups |= {group for group in set(new) if _places(self._totals[group]) >= sums.places}
        return True

    def results(self, groups: Sequence[int]) -> list[Any]:
        self._catch_up()
        return to_column(list(map(self._totals.__getitem__, groups)))[0].cells


class Mean(Sum):
    def __init__(self) -> None:
        super().__init__()
        self._count = Count()

    def add(self, groups: Sequence[int], column: Column) -> None:
        super().add(groups, column)
        self._count.add(groups, column)

    def merge(self, later: Self, groups: Sequence[int]) -> None:
        super().merge(later, groups)
        self._count.merge(later._count, groups)

    def results(self, groups: Sequence[int]) -> list[Any]:
        self._catch_up()
        counted = zip(groups, self._count.results(groups))
        means = [divide(self._totals[group], count) if count else None for group, count in counted]
        return to_column(means)[0].cells


class Stddev(Mean):
    """From exact sums, so that neither a large offset nor the order of the rows changes a digit."""

    def __init__(self) -> None:
        super().__init__()
        self._squares = Sum()

    def reserve(self, groups: int) -> None:
        super().reserve(groups)
        self._squares.reserve(groups)

    def add(self, groups: Sequence[int], column: Column) -> None:
        terms = column.values if column.kinds <= {int} else decode_decimals(column.json)
        self._add_terms(groups, terms)
        self._count.add(groups, column)
        with localcontext(UNLIMITED):
            self._squares._add_terms(groups, list(map(mul, terms, terms)))

    def merge(self, later: Self, groups: Sequence[int]) -> None:
        super().merge(later, groups)
        self._squares.merge(later._squares, groups)

    def results(self, groups: Sequence[int]) -> list[Any]:
        counted = zip(groups, self._count.results(groups))
        return [self._deviation(group, count) if count > 1 else None for group, count in counted]

    def _deviation(self, group: int, count: int) -> float:
        with localcontext(UNLIMITED):
            spread = count * self._squares._totals[group] - self._totals[group] * self._totals[group]
        if isinf(deviation := float(_ROOTS.sqrt(_ROOTS.divide(spread, count * (count - 1))))):
            raise Failure(
                "the numbers are too far apart for stddev. Scale them down, as in stddev(x / 1e100)."
            )
        return deviation
