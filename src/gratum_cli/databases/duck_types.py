"""Between JSON and DuckDB's types, with no value dropped or damaged either way.

DuckDB's own JSON reader guesses from a sample, takes text for dates and passes decimals through doubles.
"""

import re
from typing import Any

from gratum_cli.engine.batches import Column
from gratum_cli.engine.keys import floats_are_exact, key
from gratum_cli.engine.values import encode

_MAX_DIGITS = 38
_MONEY_SCALE = 6
_MAX_MEMBERS = 200
_MAX_DEPTH = 20
_ZEROED = bytes.maketrans(b"123456789E", b"000000000e")
_ends_in_zero = re.compile(rb"\.[0-9]*0[],]").search


def quoted(name: str, quote: str = '"') -> str:
    return quote + name.replace(quote, quote * 2) + quote


class Shape:
    """What all the values of a field have in common."""

    def __init__(self, depth: int = 0, money: bool = False) -> None:
        """`money`: numbers that all have the same few decimals are DECIMAL, though doubles hold them."""
        self._depth, self._money = depth, money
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
            self._element = self._element or Shape(self._depth + 1)
            self._element.see(Column([item for items in filter(None, column.exact) for item in items]))
        elif self._kinds == {dict}:
            self._see_objects([value for value in column.exact if value is not None])

    def _see_numbers(self, column: Column) -> None:
        for pattern in set(column.json.translate(_ZEROED, b"[]-").split(b",")) - {b"null"}:
            whole, _, fraction = pattern.partition(b".")
            self._digits = max(self._digits, len(whole))
            self._scales.add(len(fraction))
            self._has_exponent |= b"e" in pattern
        self._ends_in_zero = self._ends_in_zero or bool(_ends_in_zero(column.json))
        small = self._digits <= 15 or max(map(abs, filter(None, column.values)), default=0) <= 2**53
        if self._doubles_hold and not (small and floats_are_exact(column)):
            self._doubles_hold = all(map(_double_holds, filter(None, column.exact)))

    def _see_objects(self, objects: list[dict[str, Any]]) -> None:
        if self._members is None:
            names = list(objects[0])
            nameable = all(map(_is_nameable, names)) and len({name.lower() for name in names}) == len(names)
            self._ragged = not (nameable and 0 < len(names) <= _MAX_MEMBERS)
            self._members = {name: Shape(self._depth + 1) for name in names}
        self._ragged = self._ragged or set(map(tuple, objects)) != {tuple(self._members)}
        for name, member in () if self._ragged else self._members.items():
            member.see(Column([found[name] for found in objects]))

    @property
    def is_mixed(self) -> bool:
        return len(self._kinds) > 1 and self._kinds != {int, float}

    @property
    def is_respelt(self) -> bool:
        """Whether its type may give a number back in other digits, as DOUBLE gives 2 for 2.0."""
        if not (type := self.type()):
            return False
        if type.startswith("DECIMAL"):
            return len(self._scales) > 1
        parts = [self._element] if self._element else (self._members or {}).values()
        return self._ends_in_zero or self._has_exponent or any(part.is_respelt for part in parts)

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
        scale = max(self._scales)
        fits = not self._has_exponent and self._digits + scale <= _MAX_DIGITS
        if fits and not scale:
            return "BIGINT" if self._digits <= 18 else "HUGEINT"
        # Prices keep their spelling and add up exactly. Inside an object they would pass through a double.
        is_money = self._money and len(self._scales) == 1 and scale <= _MONEY_SCALE
        if fits and not self._depth and (is_money or not self._doubles_hold):
            return f"DECIMAL({_MAX_DIGITS}, {scale})"
        return "DOUBLE" if self._doubles_hold else None

    def from_json(self, text: str) -> str:
        """SQL for the value, given SQL for its JSON text."""
        if not self._kinds:
            return "NULL"
        type, text = self.type(), f"nullif({text}, 'null')"
        if type == "VARCHAR":
            return f"{text} ->> '$'"
        return (
            f"{text}::JSON::{type or 'JSON'}" if self._kinds & {list, dict} else f"{text}::{type or 'JSON'}"
        )


def _is_nameable(name: str) -> bool:
    return bool(name) and name.isprintable()


def _double_holds(number: Any) -> bool:
    return abs(number) < 1e308 and key(float(number)) == key(number)


def to_json(value: str, type: Any, depth: int = 0) -> str:
    """SQL for the JSON text of a value of this DuckDB type."""
    return f"coalesce({_json_or_null(value, type, depth)}, 'null')"


def object_json(members: dict[str, str]) -> str:
    """SQL for an object's JSON text, given SQL for that of each member."""
    openings = ("," * bool(at) + encode(name).decode() + ":" for at, name in enumerate(members))
    parts = [
        part for opening, text in zip(openings, members.values()) for part in (quoted(opening, "'"), text)
    ]
    return f"concat('{{', {', '.join(parts)}, '}}')"


def _json_or_null(value: str, type: Any, depth: int) -> str:
    item, text = f"item{depth}", f"{value}::VARCHAR"
    if str(type) == "JSON":  # a line end can only be white space there
        return f"translate({text}, chr(10) || chr(13), '')"
    match type.id:
        case "list" | "array":
            items = f"list_transform({value}, lambda {item}: {to_json(item, type.children[0][1], depth + 1)})"
            return f"'[' || array_to_string({items}, ',') || ']'"
        case "map":
            held = type.children[1][1]
            pair = f"to_json({item}.key::VARCHAR) || ':' || {to_json(f'{item}.value', held, depth + 1)}"
            pairs = f"list_transform(map_entries({value}), lambda {item}: {pair})"
            return f"'{{' || array_to_string({pairs}, ',') || '}}'"
        case "struct" if type.children and all(name for name, _ in type.children):
            members = {
                name: to_json(f"({value}).{quoted(name)}", member, depth) for name, member in type.children
            }
            return f"CASE WHEN {value} IS NOT NULL THEN {object_json(members)} END"
        case "decimal":
            return rf"regexp_replace({text}, '^(-?)\.', '\10.')" if _lacks_zero(type) else text
        case "double" | "float":  # JSON has no NaN or infinity
            shortest = rf"regexp_replace({text}, '\.0$', '')"
            return f"CASE WHEN isfinite({value}) THEN {shortest} ELSE to_json({text})::VARCHAR END"
        case "blob":
            value = f"to_base64({value})"
        case "timestamp with time zone":
            value = f"replace(replace({text}, ' ', 'T'), '+00', '+00:00')"
        case name if name.startswith("timestamp"):
            value = f"replace({text}, ' ', 'T')"
    return f"to_json({value})::VARCHAR"


def _lacks_zero(type: Any) -> bool:
    """DuckDB prints .5 where a decimal has no room for a digit before the point."""
    (_, precision), (_, scale) = type.children
    return bool(precision == scale)
