"""Exact arithmetic and comparisons on whole columns. What cannot be done here raises Unsupported."""

import numpy as np

from gratum_cli.engine.batches.column import Column
from gratum_cli.engine.batches.vectors import Vector
from gratum_cli.engine.batches.vectors.numerals import decimal_places, item_ends
from gratum_cli.engine.batches.vectors.numeric import Numbers
from gratum_cli.values import decode

Truths = Vector
_SUMS = {"+": np.add, "-": np.subtract}
_ORDERS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


class Unsupported(Exception):
    pass


def required(numbers: Numbers | None) -> Numbers:
    if not numbers:
        raise Unsupported
    return numbers


def numbers_of(column: Column) -> Numbers:
    """If all its values are null, or short numbers with no exponent."""
    if column.in_arrow:
        return required(column.numbers)
    if not column.kinds <= {int, float, type(None)}:
        raise Unsupported
    places = np.zeros(len(column.values), np.int32)
    if float in column.kinds:
        if b"e" in column.json or b"E" in column.json:
            raise Unsupported
        text = np.frombuffer(column.json, np.uint8)
        places = decimal_places(text, item_ends(text))
    try:
        return required(Numbers.spelt(np.array(column.values, float), places))
    except OverflowError:
        raise Unsupported from None


def constant(text: str, size: int) -> Numbers:
    units, scale, places = numbers_of(Column([decode(text.encode())]))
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


def _aligned(*all_numbers: Numbers) -> list[Vector]:
    """Their units, at one scale."""
    scale = max(numbers.scale for numbers in all_numbers)
    return [required(numbers.rescaled(scale)).units for numbers in all_numbers]
