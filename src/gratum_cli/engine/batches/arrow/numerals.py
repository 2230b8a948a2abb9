"""How the numbers in an array of strings are written, as told by all of its bytes at once."""

from typing import Any

import numpy as np

from gratum_cli.engine.batches.arrow.arrays import Vector, unpacked

_MOST_CHARACTERS = 15
_MINUS, _POINT, _ZERO = b"-.0"


def are_short_numbers(array: Any, mark: str | None) -> bool:
    """Whether all that are not empty are like -12.50, with this decimal mark or with none.

    It takes a third of the time of a regex, which is still the judge of any other spelling.
    """
    text, edges = unpacked(array)
    if not len(text):
        return True
    starts, ends = edges[:-1], edges[1:]
    if (lengths := ends - starts).max() > _MOST_CHARACTERS:
        return False
    if not lengths.all():
        starts, ends = starts[lengths > 0], ends[lengths > 0]
    is_digit = text - _ZERO < 10
    is_signed = text.take(starts) == _MINUS
    if signs := np.count_nonzero(is_signed):
        starts = starts + is_signed
    if (starts == ends).any():
        return False
    if marks := len(text) - np.count_nonzero(is_digit) - signs:
        places = np.flatnonzero(text == ord(mark)) if mark else ()
        if len(places) != marks or not (is_digit.take(starts).all() and is_digit.take(ends - 1).all()):
            return False
        if not np.diff(_owners(places, ends)).all():
            return False
    zeros = np.flatnonzero(text.take(starts) == _ZERO)
    seconds = starts[zeros] + 1
    return not is_digit[seconds[seconds < ends[zeros]]].any()


def decimal_places(array: Any) -> Vector:
    """Of JSON numbers with no exponent, and nulls."""
    text, edges = unpacked(array)
    places, ends = np.zeros(len(array), np.int32), edges[1:]
    if len(points := np.flatnonzero(text == _POINT)):
        owners = _owners(points, ends)
        places[owners] = ends.take(owners) - points - 1
    return places


def _owners(places: Vector, ends: Vector) -> Vector:
    """The index of the string in which each place is. Most often every string has one."""
    if len(places) == len(ends) and (places < ends).all() and (places[1:] >= ends[:-1]).all():
        return np.arange(len(places))
    return np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0)).take(places)
