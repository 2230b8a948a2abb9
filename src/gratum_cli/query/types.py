"""The DuckDB type of a JSON field, with no value dropped or damaged.

DuckDB's own JSON reader guesses from a sample, takes text for dates and fractions for doubles.
"""

import re
from decimal import Decimal
from typing import Any

from gratum_cli.engine import Column, floats_are_exact
from gratum_cli.query.decimals import MAX_DIGITS, Scaling
from gratum_cli.values import key

_FAST_DIGITS = 18
_MAX_MEMBERS = 200
_MAX_DEPTH = 20
_ZEROED = bytes.maketrans(b"123456789E", b"000000000e")
_with_exponent = re.compile(rb"(?<![0-9.])[0-9.]+[eE][-+]?[0-9]+").findall
_ends_in_zero = re.compile(rb"\.[0-9]*0[],]").search


def quoted(name: str, quote: str = '"') -> str:
    return quote + name.replace(quote, quote * 2) + quote


class Shape:
    """What all the values of a field have in common."""

    def __init__(self, scaling: Scaling, depth: int = 0) -> None:
        self._scaling, self._depth = scaling, depth
        self._kinds: set[type] = set()
        self._digits = 0  # the most before a point
        self._scales: set[int] = set()  # the counts after it
        self._doubles_hold, self._has_exponent, self._ends_in_zero = True, False, False
        self._members: dict[str, Shape] | None = None
        self._element: Shape | None = None
        self._ragged = depth > _MAX_DEPTH

    def see(self, column: Column) -> None:
        kinds = {float if issubclass(kind, float) else kind for kind in column.kinds} - {type(None)}
        self._kinds |= kinds
        if not kinds or self._ragged:
            return
        if self._kinds <= {int, float}:
            self._see_numbers(column)
        elif self._kinds == {list}:
            self._element = self._element or Shape(self._scaling, self._depth + 1)
            self._element.see(Column([item for items in filter(None, column.exact) for item in items]))
        elif self._kinds == {dict}:
            self._see_objects([value for value in column.exact if value is not None])

    def _see_numbers(self, column: Column) -> None:
        for pattern in set(column.json.translate(_ZEROED, b"[]-").split(b",")) - {b"null"}:
            if b"e" not in pattern:
                whole, _, fraction = pattern.partition(b".")
                self._see_places(len(whole), len(fraction))
        for number in _with_exponent(column.json) if b"e" in column.json.lower() else ():
            self._has_exponent = True
            if len(number.lower().partition(b"e")[2]) > 5:
                self._see_places(MAX_DIGITS + 1, 0)
            else:
                _, digits, exponent = Decimal(number.decode()).as_tuple()
                self._see_places(len(digits) + int(exponent), max(0, -int(exponent)))
        self._ends_in_zero = self._ends_in_zero or bool(_ends_in_zero(column.json))
        small = self._digits <= 15 or max(map(abs, filter(None, column.values)), default=0) <= 2**53
        if self._doubles_hold and not (small and floats_are_exact(column)):
            self._doubles_hold = all(map(_double_holds, filter(None, column.exact)))

    def _see_places(self, before: int, after: int) -> None:
        self._digits = max(self._digits, before)
        self._scales.add(after)

    def _see_objects(self, objects: list[dict[str, Any]]) -> None:
        if self._members is None:
            names = list(objects[0])
            nameable = all(map(_is_nameable, names)) and len({name.lower() for name in names}) == len(names)
            self._ragged = not (nameable and 0 < len(names) <= _MAX_MEMBERS)
            self._members = {name: Shape(self._scaling, self._depth + 1) for name in names}
        self._ragged = self._ragged or set(map(tuple, objects)) != {tuple(self._members)}
        for name, member in () if self._ragged else self._members.items():
            member.see(Column([found[name] for found in objects]))

    @property
    def is_mixed(self) -> bool:
        return len(self._kinds) > 1 and self._kinds != {int, float}

    @property
    def is_padded(self) -> bool:
        """Whether its type adds zeros to some number, as the DECIMAL for 0.1 and 0.25 gives 0.10."""
        if self._is_decimal:
            return self._scales != {self._scale}
        return any(part.is_padded for part in self._parts)

    @property
    def is_respelt(self) -> bool:
        """Whether a number may come back in other digits, as 2.0 does once its zeros are trimmed."""
        if not self.type():
            return False
        keeps_zeros = self._is_decimal and not (self.is_padded or self._depth)
        loses_zeros = self._ends_in_zero and not keeps_zeros
        return loses_zeros or self._has_exponent or any(part.is_respelt for part in self._parts)

    @property
    def _is_decimal(self) -> bool:
        return not self._parts and (self.type() or "").startswith("DECIMAL")

    @property
    def _parts(self) -> list["Shape"]:
        return [self._element] if self._element else list((self._members or {}).values())

    @property
    def _scale(self) -> int:
        longest = max(self._scales)
        return max(longest, min(longest + self._scaling.spare, MAX_DIGITS - self._digits))

    def type(self) -> str | None:
        """None if no type holds all of the values, which then stay JSON."""
        if self._ragged or self.is_mixed:
            return None
        if self._element:
            element = self._element.type()
            return element and f"{element}[]"
        if self._members:
            types = {quoted(name): member.type() for name, member in self._members.items()}
            members = ", ".join(f"{name} {type}" for name, type in types.items())
            return f"STRUCT({members})" if all(types.values()) else None
        if self._kinds & {int, float}:
            return self._number_type()
        return "BOOLEAN" if bool in self._kinds else "VARCHAR"

    def _number_type(self) -> str | None:
        longest = max(self._scales)
        fits = self._digits + longest <= MAX_DIGITS
        if fits and not longest and not self._has_exponent:
            return "BIGINT" if self._digits <= _FAST_DIGITS else "HUGEINT"
        is_short = longest <= self._scaling.most and self._digits <= _FAST_DIGITS
        if fits and (is_short or not self._doubles_hold):
            return f"DECIMAL({MAX_DIGITS}, {self._scale})"
        return "DOUBLE" if self._doubles_hold else None

    def from_json(self, text: str) -> str:
        """SQL for the value, given SQL for its JSON text."""
        if not self._kinds:
            return "NULL"
        type, text = self.type(), f"nullif({text}, 'null')"
        if type == "VARCHAR":
            return f"{text} ->> '$'"
        if self._is_decimal and self._digits + self._scale <= _FAST_DIGITS:
            text = f"{text}::DECIMAL({_FAST_DIGITS}, {self._scale})"  # which DuckDB parses much faster
        return (
            f"{text}::JSON::{type or 'JSON'}" if self._kinds & {list, dict} else f"{text}::{type or 'JSON'}"
        )


def _is_nameable(name: str) -> bool:
    return bool(name) and name.isprintable()


def _double_holds(number: Any) -> bool:
    return abs(number) < 1e308 and key(float(number)) == key(number)
