"""Order: numbers by value, then text by code point, then other values, and blanks last."""

from collections.abc import Sequence
from decimal import MAX_EMAX
from functools import total_ordering
from itertools import compress, repeat
from operator import eq
from typing import Any

from gratum_cli.values.decimals import scientific, to_decimal
from gratum_cli.values.json_values import Number, is_plain_number, to_number


@total_ordering
class _Long:
    """A number that no float can stand for. Against it, a float counts as its shortest decimal."""

    def __init__(self, number: Any) -> None:
        self.number, self._place = number, _place(number)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, _Long | int | float) and self._place == _place(other)

    def __lt__(self, other: Any) -> bool:
        return self._place < _place(other) if isinstance(other, _Long | int | float) else NotImplemented


def _place(number: Any) -> tuple[Any, ...]:
    """Its Decimal, and what tells apart those with too large an exponent for one."""
    if type(number) is _Long:
        return number._place
    exact = to_decimal(number)
    if type(number) is not Number or not exact or abs(exact.adjusted()) < MAX_EMAX:
        return (exact,)
    digits, power = scientific(number.text)
    return exact, power if digits > 0 else power.copy_negate(), digits


def number_of(rank: Any) -> Any:
    """The number that a rank stands for."""
    return rank.number if type(rank) is _Long else rank


_NUMBER, _TEXT, _OTHER, _BLANK = range(4)
_CLASSES = {int: _NUMBER, float: _NUMBER, _Long: _NUMBER, str: _TEXT, tuple: _OTHER, type(None): _BLANK}


def order_key(value: Any) -> tuple[int, Any]:
    """A key for `sorted`, `min` and `max`, from an exact value."""
    return rank_key(rank(value))


def rank(value: Any) -> Any:
    """What stands for a value in a sort: a number, text, a tuple, or None for a blank.

    Ranks of one class compare as they are, which is several times faster than `order_key`.
    """
    kind = type(value)
    if kind is str:
        return rank(to_number(value)) if is_plain_number(value) else value or None
    if kind is float or kind is Number:
        short = kind is float or (len(value.text) <= 15 and abs(value) > 1e-300)
        if abs(value) < 2**53 and (short or to_decimal(value) == to_decimal(float(value))):
            return float(value)
        return _Long(value)
    if kind is bool:
        return 0, value
    if kind is list:
        return 1, [*map(order_key, value)]
    if kind is dict:
        return 2, [(name, order_key(value[name])) for name in sorted(value)]
    return value


def rank_key(rank: Any) -> tuple[int, Any]:
    """A rank in a form that compares with those of every class."""
    return _CLASSES[type(rank)], rank


def one_class(ranks: Sequence[Any]) -> bool:
    """Whether these ranks compare as they are."""
    classes = {_CLASSES[kind] for kind in set(map(type, ranks))}
    return len(classes) == 1 and _BLANK not in classes


def arrange(columns: Sequence[list[Any]], descending: Sequence[bool]) -> list[int]:
    """The indexes of rows in stable order, given a column of ranks and a direction for each key."""
    order = list(range(len(columns[0])))
    for column, reverse in reversed(list(zip(columns, descending))):
        if one_class(column):
            order.sort(key=column.__getitem__, reverse=reverse)
            continue
        classes = bytes(map(_CLASSES.__getitem__, map(type, map(column.__getitem__, order))))
        parts = [list(compress(order, map(eq, classes, repeat(wanted)))) for wanted in range(_BLANK + 1)]
        blanks, order = parts.pop(), []
        for part in reversed(parts) if reverse else parts:
            part.sort(key=column.__getitem__, reverse=reverse)
            order += part
        order += blanks
    return order


def compare(left: Sequence[Any], right: Sequence[Any], descending: Sequence[bool]) -> int:
    """-1, 0 or 1, as the first of two rows of ranks comes before, with or after the second."""
    for first, second, reverse in zip(map(rank_key, left), map(rank_key, right), descending):
        if first != second:
            flipped = reverse and _BLANK not in (first[0], second[0])
            return -1 if (first < second) != flipped else 1
    return 0
