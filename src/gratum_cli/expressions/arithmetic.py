"""Python's arithmetic and numeric functions, on numbers that are decimals.

Their results may be Decimals, which the rewriter settles before any other code sees them.
"""

import math
import operator
from collections.abc import Callable
from decimal import Decimal
from functools import reduce
from typing import Any

from gratum_cli.values import Number, decimals
from gratum_cli.values.decimals import (
    DECIMALS,
    EXACT,
    Approximate,
    approximate,
    parse_decimal,
    settle,
    to_decimal,
)

Binary = Callable[[Any, Any], Any]
NUMERIC = DECIMALS | {int, float, Number, bool}
_NO_FLOATS = NUMERIC - {float}

ON_DECIMALS: dict[Any, Any] = {
    operator.add: EXACT.add,
    operator.sub: EXACT.subtract,
    operator.mul: EXACT.multiply,
    operator.truediv: decimals.divide,
    operator.floordiv: lambda left, right: decimals.divide_whole(left, right)[0],
    operator.mod: lambda left, right: decimals.divide_whole(left, right)[1],
    operator.pow: decimals.power,
    operator.neg: EXACT.minus,
    operator.pos: EXACT.plus,
}
LEAVE_THE_INTS = (operator.truediv, operator.pow)


def exactly(operation: Binary, otherwise: Binary, settled: bool = False) -> Binary:
    """The operation on two numbers: exact, unless one is a float. Other operands go to `otherwise`."""
    on_decimals, keeps_ints = ON_DECIMALS.get(operation), operation not in LEAVE_THE_INTS

    def apply(left: Any, right: Any) -> Any:
        first, second = type(left), type(right)
        if first is int is second and keeps_ints:
            return operation(left, right)
        if on_decimals and first in _NO_FLOATS and second in _NO_FLOATS:
            result = on_decimals(
                parse_decimal(left.text) if first is Number else left,
                parse_decimal(right.text) if second is Number else right,
            )
            if (first is Approximate or second is Approximate) and type(result) is Decimal:
                result = approximate(result)
            return settle(result) if settled else result
        if first in NUMERIC and second in NUMERIC:
            return operation(settle(left), settle(right))
        return otherwise(left, right)

    return apply


def comparable(left: Any, right: Any) -> tuple[Any, Any]:
    """Two numbers in a form that Python compares rightly: as decimals, unless one is a float."""
    if type(left) is float or type(right) is float:
        return settle(left), settle(right)
    return to_decimal(left), to_decimal(right)


def on_number(function: Callable[..., Any], on_decimal: Callable[[Decimal], Any]) -> Callable[..., Any]:
    """A function of one number, which is given a decimal's own digits."""

    def apply(value: Any, /, *others: Any, **named: Any) -> Any:
        if not isinstance(value, Number | Decimal) or others or named:
            return function(value, *others, **named)
        result = on_decimal(EXACT.plus(to_decimal(value)))
        return Approximate(result) if type(value) is Approximate and type(result) is Decimal else result

    return apply


def _round(number: Any, ndigits: Any = None) -> Any:
    if type(number) not in NUMERIC or (type(number) is float and not math.isfinite(number)):
        return round(number, ndigits)
    places = operator.index(settle(ndigits) or 0)
    return number if type(number) is int and not places else decimals.rounded(to_decimal(number), places)


def _divmod(left: Any, right: Any) -> Any:
    if type(left) in _NO_FLOATS and type(right) in _NO_FLOATS:
        return tuple(map(settle, decimals.divide_whole(to_decimal(left), to_decimal(right))))
    return divmod(settle(left), settle(right))


_add, _power = exactly(operator.add, operator.add), exactly(operator.pow, operator.pow)


def _sum(values: Any, /, start: Any = 0) -> Any:
    if type(values) in NUMERIC:
        raise TypeError("sum() takes a list here. For the total of many rows, use window, group-by or reduce")
    terms = [start, *values]
    return sum(terms) if set(map(type, terms)) == {int} else reduce(_add, terms)


def _pow(base: Any, exp: Any, mod: Any = None) -> Any:
    return _power(base, exp) if mod is None else pow(settle(base), settle(exp), settle(mod))


# By the name under which code calls them.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": on_number(abs, Decimal.copy_abs),
    "int": on_number(int, int),
    "round": _round,
    "divmod": _divmod,
    "pow": _pow,
    "sum": _sum,
    "math.floor": on_number(math.floor, math.floor),
    "math.ceil": on_number(math.ceil, math.ceil),
    "math.trunc": on_number(math.trunc, math.trunc),
}
