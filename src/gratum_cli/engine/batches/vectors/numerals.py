"""Reads and writes the digits of a whole column at once.

A column is the bytes of all its cells, and the edges between those.
"""

import numpy as np

from gratum_cli.engine.batches.vectors import Vector

_MOST_CHARACTERS = 15
_MINUS, _POINT, _ZERO = b"-.0"


def are_short_numbers(text: Vector, edges: Vector, mark: str | None) -> bool:
    """Whether all that are not empty are like -12.50, with this decimal mark or with none.

    It takes a third of the time of a regex, which is still the judge of any other spelling.
    """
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


def item_ends(json: Vector) -> Vector:
    """Where each item of an array of numbers and nulls ends."""
    return np.append(np.flatnonzero(json == ord(",")), len(json) - 1)


def decimal_places(text: Vector, ends: Vector) -> Vector:
    """Of the JSON numbers that end there, and have no exponent."""
    places = np.zeros(len(ends), np.int32)
    if len(points := np.flatnonzero(text == _POINT)):
        owners = _owners(points, ends)
        places[owners] = ends.take(owners) - points - 1
    return places


def _owners(places: Vector, ends: Vector) -> Vector:
    """The index of the string in which each place is. Most often every string has one."""
    if len(places) == len(ends) and (places < ends).all() and (places[1:] >= ends[:-1]).all():
        return np.arange(len(places))
    return np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0)).take(places)


def written(units: Vector, scale: int, places: Vector) -> Vector:
    """The JSON of whole units of 10 ** -scale, or of null for NaN, each with a comma behind it.

    All get the same width, in which what a number does not need is 0 and is then dropped.
    """
    nulls = np.isnan(units)
    rest = np.abs(np.where(nulls, 0, units)).astype(np.int64)
    characters = [np.full(len(units), ord(","), np.uint8)]  # from the right
    for power in range(-scale, max(len(str(rest.max(initial=0))) - scale, 1)):
        if scale and not power:
            characters.append((places > 0) * np.uint8(_POINT))
        is_needed = places >= -power if power <= 0 else rest > 0
        higher = rest // 10
        characters.append(((rest - 10 * higher).astype(np.uint8) + _ZERO) * is_needed)
        rest = higher
    if (units < 0).any():
        characters.append((units < 0) * np.uint8(_MINUS))
    if nulls.any():
        characters[1:] = [each * ~nulls for each in characters[1:]]
        characters += [nulls * np.uint8(letter) for letter in reversed(b"null")]
    table = np.stack(characters[::-1], axis=1).ravel()
    return table.compress(table != 0)
