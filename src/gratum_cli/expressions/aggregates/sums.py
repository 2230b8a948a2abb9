"""Exact sums, which have as many places as the term with the most."""

from collections import Counter
from collections.abc import Sequence
from decimal import localcontext
from typing import Any

from gratum_cli.engine import Column
from gratum_cli.expressions.aggregates.functions import Function
from gratum_cli.values.decimals import UNLIMITED, decode_decimals, divide, settle


class Sum(Function):
    takes_numbers = True

    def __init__(self) -> None:
        self._totals: list[Any] = [None]

    def reserve(self, groups: int) -> None:
        self._totals += [None] * (groups - len(self._totals))

    def add(self, groups: list[int], column: Column) -> None:
        if column.numbers and (subtotals := column.numbers.subtotals(groups)):
            groups, terms = subtotals
        else:
            terms = column.values if column.kinds <= {int} else decode_decimals(column.json)
        totals = self._totals
        with localcontext(UNLIMITED):
            for group, term in zip(groups, terms):
                total = totals[group]
                totals[group] = term if total is None else total + term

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
