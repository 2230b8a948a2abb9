"""Sums without float noise. Each value is added by itself, so the size of batches cannot matter."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from itertools import compress, repeat
from operator import is_, not_
from typing import Any

from gratum_cli.engine.batches import Column
from gratum_cli.engine.values import spelled
from gratum_cli.expressions.aggregates.functions import Function

_DIGITS = 15  # a float is true to a decimal of this many
_MILLION = 10**6
_NOISE = 6e-16  # which takes in that of 3 * 0.1, but no other decimal of 15 digits
_EXACT = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)
_ZERO = Decimal(0)
_NO_FLOAT_YET = float(0)  # told from a sum of 0.0 with `is`


class Sum(Function):
    """Three exact parts: integers, millionths as whole floats (which is quick), and decimals for the rest."""

    takes_numbers = True

    def __init__(self) -> None:
        self._wholes: list[int | None] = [None]
        self._millionths = [_NO_FLOAT_YET]
        self._rest: dict[int, Decimal] = {}
        self._inexact: defaultdict[int, float] = defaultdict(float)  # the terms with more digits, in millions

    def reserve(self, groups: int) -> None:
        more = groups - len(self._wholes)
        self._wholes += [None] * more
        self._millionths += [_NO_FLOAT_YET] * more

    def add(self, groups: list[int], column: Column) -> None:
        if column.numbers and (subtotals := column.numbers.subtotals(groups, _MILLION, _NOISE)):
            groups, column = subtotals[0], Column(subtotals[1])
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
            wholes[group] = (wholes[group] or 0) + value

    def _add_floats(self, terms: Iterable[tuple[int, float]]) -> None:
        millionths = self._millionths
        for group, value in terms:
            scaled = value * 1e6
            nearest = scaled + 1.5 * 2**52 - 1.5 * 2**52  # rounds, since floats of that size are whole
            if nearest == scaled or -_NOISE < nearest / scaled - 1.0 < _NOISE:
                total = millionths[group] + nearest
                if -1e15 < total < 1e15:
                    millionths[group] = total
                    continue
                if abs(nearest) < 1e15:
                    millionths[group] = 0.0
                    self._add_decimal(group, _EXACT.scaleb(int(total), -6))
                    continue
            text = repr(value)
            self._add_decimal(group, Decimal(text))
            if len(text.partition("e")[0].replace(".", "").strip("-0")) > _DIGITS:
                self._inexact[group] += abs(value) / _MILLION

    def _add_decimal(self, group: int, term: Decimal) -> None:
        self._rest[group] = _EXACT.add(self._rest.get(group, _ZERO), term)

    def results(self, groups: Sequence[int]) -> list[Any]:
        wholes, rest = self._wholes, self._rest
        return [
            self._result(group)
            if group in rest or (wholes[group] and millionths is not _NO_FLOAT_YET)
            else wholes[group]
            if millionths is _NO_FLOAT_YET
            else millionths / _MILLION
            for group, millionths in zip(groups, map(self._millionths.__getitem__, groups))
        ]

    def _result(self, group: int) -> float:
        total = self._total(group)
        if size := self._inexact.get(group):
            last_digit = Decimal(size).adjusted() + 6 - (_DIGITS - 1)
            return _json_number(total.quantize(Decimal(1).scaleb(last_digit), context=_EXACT), exact=False)
        return _json_number(total)

    def _all_millionths(self, group: int) -> int:
        return (self._wholes[group] or 0) * _MILLION + int(self._millionths[group])

    def _total(self, group: int) -> Decimal:
        return _EXACT.add(_EXACT.scaleb(self._all_millionths(group), -6), self._rest.get(group, _ZERO))


class Mean(Sum):
    def __init__(self) -> None:
        super().__init__()
        self._counts: Counter[int] = Counter()

    def add(self, groups: list[int], column: Column) -> None:
        super().add(groups, column)
        self._counts.update(groups)

    def results(self, groups: Sequence[int]) -> list[Any]:
        return [self._mean(group) if group in self._counts else None for group in groups]

    def _mean(self, group: int) -> float:
        millionths, count = self._all_millionths(group), self._counts[group]
        if group in self._rest or abs(millionths) > 2**53 * _MILLION:
            return _json_number(self._total(group) / count, exact=False)
        return millionths / (count * _MILLION)


def _json_number(number: Decimal, exact: bool = True) -> float:
    """A float, unless that would overflow or lose digits that are known."""
    near = float(number) or 0.0
    if Decimal(repr(near)) == number or (not exact and abs(near) < 2**53):
        return near
    text = f"{_EXACT.normalize(number):f}"
    return spelled(text if "." in text else f"{text}.0")
