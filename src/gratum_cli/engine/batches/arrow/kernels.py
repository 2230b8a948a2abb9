"""Exact arithmetic and comparisons on whole columns. What cannot be done here raises Unsupported."""

import numpy as np
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import Vector, strings, to_vector
from gratum_cli.engine.batches.arrow.columns import NumberColumn, TextColumn
from gratum_cli.engine.batches.arrow.numeric import MAX_WRITTEN_SCALE, Numbers
from gratum_cli.engine.batches.column import Column

Truths = Vector
_SUMS = {"+": np.add, "-": np.subtract}
_ORDERS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


class Unsupported(Exception):
    pass


def required(numbers: Numbers | None) -> Numbers:
    if not numbers:
        raise Unsupported
    return numbers


def constant(text: str, size: int) -> Numbers:
    units, scale, places = required(Numbers.parse(strings([text])))
    return Numbers(np.full(size, units[0]), scale, np.full(size, places[0]))


def negated(numbers: Numbers) -> Numbers:
    return numbers._replace(units=-numbers.units)


def computed(left: Numbers, sign: str, right: Numbers) -> Numbers:
    """With +, - or *."""
    if sign == "*":
        units, scale, places = left.units * right.units, left.scale + right.scale, left.places + right.places
    else:
        units, scale = _SUMS[sign](*_aligned(left, right)), max(left.scale, right.scale)
        places = np.maximum(left.places, right.places)
    return required(Numbers.checked(units, scale, places))


def ordered(left: Numbers, sign: str, right: Numbers) -> Truths:
    return _ORDERS[sign](*_aligned(left, right))


def among(column: Column, texts: list[str]) -> Truths:
    if not isinstance(column, TextColumn):
        raise Unsupported
    return to_vector(pc.is_in(column.array, strings(texts)))


def as_column(numbers: Numbers) -> Column:
    if numbers.scale > MAX_WRITTEN_SCALE:
        raise Unsupported
    return NumberColumn(numbers)


def _aligned(*all_numbers: Numbers) -> list[Vector]:
    """Their units, at one scale."""
    scale = max(numbers.scale for numbers in all_numbers)
    return [required(numbers.rescaled(scale)).units for numbers in all_numbers]
