"""Sums without float noise. Each value is added by itself, so the size of batches cannot matter."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from itertools import compress, repeat
from math import floor
from operator import is_, not_
from typing import Any

from gratum_cli.engine.batches import Column
from gratum_cli.engine.values import spelled
from gratum_cli.expressions.aggregates.functions import Function

_DIGITS = 15  # a float is true to a decimal of this many
_MILLION = 10**6
_EXACT = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)
_ZERO = Decimal(0)


class Sum(Function):
    """Whole numbers and millionths are added as integers, which is quick, and the rest as decimals."""

    takes_numbers = True

    def __init__(self) -> None:
        self._wholes: defaultdict[int, int] = defaultdict(int)
        self._millionths: defaultdict[int, int] = defaultdict(int)
        self._rest: dict[int, Decimal] = {}
        self._inexact: defaultdict[int, float] = defaultdict(float)  # the size of the terms with more digits

    def add(self, groups: list[int], column: Column) -> None:
        terms = zip(groups, column.values)
        if float not in column.kinds:
            self._add_wholes(terms)
        elif int not in column.kinds:
            self._add_floats(terms)
        else:
            whole = bytes(map(is_, map(type, column.values), repeat(int)))
            self._add_wholes(compress(terms, whole))
            self._add_floats(compress(zip(groups, column.values), map(not_, whole)))

    def _add_wholes(self, terms: Iterable[tuple[int, int]]) -> None:
        wholes = self._wholes
        for group, value in terms:
            wholes[group] += value

    def _add_floats(self, terms: Iterable[tuple[int, float]]) -> None:
        millionths = self._millionths
        for group, value in terms:
            if value > -1e9 and value < 1e9:
                scaled = value * 1e6
                nearest = floor(scaled + 0.5)
                # The margin takes in the noise of 3 * 0.1, but no other decimal of 15 digits.
                if nearest == scaled or 1 - 6e-16 < nearest / scaled < 1 + 6e-16:
                    millionths[group] += nearest
                    continue
            text = repr(value)
            self._rest[group] = _EXACT.add(self._rest.get(group, _ZERO), Decimal(text))
            if len(text) > _DIGITS + 1 and len(text.partition("e")[0].replace(".", "").strip("-0")) > _DIGITS:
                self._inexact[group] += abs(value) / _MILLION  # scaled down, so that it cannot overflow

    def results(self, groups: Sequence[int]) -> list[Any]:
        wholes = list(map(self._wholes.get, groups))
        if not (self._millionths or self._rest):
            return wholes
        return [
            millionths / _MILLION
            if millionths is not None
            and not whole
            and abs(millionths) < 10**_DIGITS
            and group not in self._rest
            else self._result(group)
            for group, whole, millionths in zip(groups, wholes, map(self._millionths.get, groups))
        ]

    def _result(self, group: int) -> Any:
        if group not in self._millionths and group not in self._rest:
            return self._wholes.get(group)
        total = self._total(group)
        if size := self._inexact.get(group):
            last_digit = Decimal(size).adjusted() + 6 - (_DIGITS - 1)
            return _json_number(total.quantize(Decimal(1).scaleb(last_digit), context=_EXACT), exact=False)
        return _json_number(total)

    def _total(self, group: int) -> Decimal:
        millionths = self._wholes.get(group, 0) * _MILLION + self._millionths.get(group, 0)
        return _EXACT.add(_EXACT.scaleb(millionths, -6), self._rest.get(group, _ZERO))


class Mean(Sum):
    def __init__(self) -> None:
        super().__init__()
        self._counts: Counter[int] = Counter()

    def add(self, groups: list[int], column: Column) -> None:
        super().add(groups, column)
        self._counts.update(groups)

    def results(self, groups: Sequence[int]) -> list[Any]:
        return [self._mean(group) if group in self._counts else None for group in groups]

    def _mean(self, group: int) -> Any:
        whole, count = self._wholes.get(group, 0), self._counts[group]
        if group in self._rest or abs(whole) > 2**53:
            return _json_number(self._total(group) / count, exact=False)
        return (whole * _MILLION + self._millionths.get(group, 0)) / (count * _MILLION)


def _json_number(number: Decimal, exact: bool = True) -> float:
    """A float, unless that would overflow or lose digits that are known."""
    near = float(number) or 0.0
    if Decimal(repr(near)) == number or (not exact and abs(near) < 2**53):
        return near
    text = f"{_EXACT.normalize(number):f}"
    return spelled(text if "." in text else f"{text}.0")
