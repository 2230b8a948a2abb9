"""Exact arithmetic and comparisons on whole columns. What cannot be done here raises Unsupported."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import strings
from gratum_cli.engine.batches.arrow.columns import NumberColumn, TextColumn
from gratum_cli.engine.batches.arrow.numeric import MAX_WRITTEN_SCALE, Numbers
from gratum_cli.engine.batches.column import Column

Truths = Any  # an array of booleans with no nulls
both, either, opposite = pc.and_, pc.or_, pc.invert
_SUMS = {"+": pc.add, "-": pc.subtract}
_ORDERS = {"<": pc.less, "<=": pc.less_equal, ">": pc.greater, ">=": pc.greater_equal}


class Unsupported(Exception):
    pass


def required(numbers: Numbers | None) -> Numbers:
    if not numbers:
        raise Unsupported
    return numbers


def constant(text: str, size: int) -> Numbers:
    one = required(Numbers.parse(strings([text])))
    return one._replace(units=pa.repeat(one.units[0], size))


def negated(numbers: Numbers) -> Numbers:
    return numbers._replace(units=pc.negate(numbers.units))


def computed(left: Numbers, sign: str, right: Numbers) -> Numbers:
    """With +, - or *."""
    if sign == "*":
        units, scale = pc.multiply(left.units, right.units), left.scale + right.scale
        places = pc.add(left.places, right.places)
    else:
        scale = max(left.scale, right.scale)
        units = _SUMS[sign](*_aligned(left, right))
        places = pc.max_element_wise(left.places, right.places, skip_nulls=False)
    if units.null_count and not isinstance(places, pa.Scalar):  # a null has no places
        places = pc.if_else(units.is_valid(), places, units)
    return required(Numbers.checked(units, scale, places))


def ordered(left: Numbers, sign: str, right: Numbers) -> Truths:
    order = _ORDERS[sign](*_aligned(left, right))
    return pc.and_kleene(order, order.is_valid())


def among(column: Column, texts: list[str]) -> Truths:
    if not isinstance(column, TextColumn):
        raise Unsupported
    return pc.is_in(column.array, strings(texts))


def as_column(numbers: Numbers) -> Column:
    if numbers.scale > MAX_WRITTEN_SCALE:
        raise Unsupported
    return NumberColumn(numbers)


def _aligned(*all_numbers: Numbers) -> list[Any]:
    """Their units, at one scale."""
    scale = max(numbers.scale for numbers in all_numbers)
    return [required(numbers.rescaled(scale)).units for numbers in all_numbers]
