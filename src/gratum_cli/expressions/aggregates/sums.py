"""Exact sums, which have as many places as the term with the most."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal, localcontext
from math import fsum
from typing import Any

from gratum_cli.engine import Column
from gratum_cli.expressions.aggregates.functions import Function
from gratum_cli.values.decimals import UNLIMITED, decode_decimals, divide, settle

_ROWS_IN_GROUP = 20
_SURE_DIGITS = 14  # of a sum of floats
_SHAPES = bytes.maketrans(b"123456789E", b"000000000e")


def _places(total: Any) -> int:
    return max(0, -int(total.as_tuple().exponent)) if isinstance(total, Decimal) else 0


class Sum(Function):
    takes_numbers = True

    def __init__(self) -> None:
        self._totals: list[Any] = [None]

    def reserve(self, groups: int) -> None:
        self._totals += [None] * (groups - len(self._totals))

    def add(self, groups: list[int], column: Column) -> None:
        if column.numbers and (subtotals := column.numbers.subtotals(groups)):
            groups, terms = subtotals
        elif column.kinds <= {int}:
            terms = column.values
        else:
            groups, terms = self._subtotals(groups, column) or (groups, decode_decimals(column.json))
        totals = self._totals
        with localcontext(UNLIMITED):
            for group, term in zip(groups, terms):
                total = totals[group]
                totals[group] = term if total is None else total + term

    def _subtotals(self, groups: list[int], column: Column) -> tuple[list[int], list[Any]] | None:
        """One term for each of a few groups, from floats, which take a third of the time of Decimals.

        It is exact if the totals have as many places as any value, and the values are small enough.
        """
        if _ROWS_IN_GROUP * len(self._totals) > len(groups):
            return None
        parts: dict[int, list[float]] = {group: [] for group in set(groups)}
        places = min(_places(self._totals[group]) for group in parts)
        digits = _SURE_DIGITS - places - len(str(len(groups)))
        shapes = column.json.translate(_SHAPES)
        if any(shape in shapes for shape in (b"e", b".0" + b"0" * places, b"0" * (digits + 1))):
            return None
        for group, value in zip(groups, column.values):
            parts[group].append(value)
        return list(parts), [Decimal(f"{fsum(values):.{places}f}") for values in parts.values()]

    def results(self, groups: Sequence[int]) -> list[Any]:
        return list(map(settle, map(self._totals.__getitem__, groups)))


class Mean(Sum):
    def __init__(self) -> None:
        super().__init__()
        self._counts: Counter[int] = Counter()

    def add(self, groups: list[int], column: Column) -> None:
        super().add(groups, column)
        self._counts.update(groups)

    def results(self, groups: Sequence[int]) -> list[Any]:
        totals, counts = self._totals, self._counts
        return [settle(divide(totals[group], counts[group])) if group in counts else None for group in groups]
