"""Keys: when two values count as the same, in ==, joins, groups and the like."""

from collections.abc import Container, Hashable, Sequence
from typing import Any

from gratum_cli.engine.batches import Batch, Column
from gratum_cli.engine.values import NUMBERS, Number, encode, parse_value, to_json_value

_SHAPES = bytes.maketrans(b"123456789.E", b"0000000000e")


def key(value: Any) -> Hashable:
    """Text is its own key, and a number's is its shortest exact decimal: 7, 7.0 and "7" match."""
    kind = type(value)
    if kind is str or value is None:
        return value  # type: ignore[no-any-return]
    if kind in NUMBERS:
        return _shortest(value.text if kind is Number else repr(value))
    if kind is bool:
        return "true" if value else "false"
    if kind is list:
        return tuple(map(key, value))
    if kind is dict:
        return False, *((name, key(value[name])) for name in sorted(value))  # no list's key holds False
    return key(to_json_value(value))


def _shortest(digits: str) -> str:
    if "e" in digits or "E" in digits:
        from gratum_cli.engine.decimals import UNLIMITED, scientific

        number, power = scientific(digits)
        if number and not -400 <= power <= 400:  # too long to write out
            return f"{number}E{power:+}"
        digits = format(number and UNLIMITED.scaleb(number, power), "f")
    if "." in digits:
        digits = digits.rstrip("0").rstrip(".")
    return "0" if digits == "-0" else digits


def typed_keys(text: str) -> set[Hashable]:
    """What a VALUE on the command line matches: 12.50 finds that text, and the number however it is spelt."""
    value = parse_value(text)
    if value is None or value == "":
        return {None}
    return {text} if key(value) == text else {text, _of_a_number(key(value))}


def _of_a_number(found: Hashable) -> Hashable:
    return True, found  # no list's key holds True


def keys_against(column: Column, wanted: Container[Hashable]) -> list[Any]:
    """The column's keys, for looking up among some that `typed_keys` gave."""
    keys = column_keys(column)
    if column.kinds.isdisjoint(NUMBERS):
        return keys
    spelt = {found for found in set(keys) if _of_a_number(found) in wanted and found not in wanted}
    if not spelt:
        return keys
    return [
        _of_a_number(found) if found in spelt and type(value) is not str else found
        for found, value in zip(keys, column.values)
    ]


def floats_are_exact(column: Column) -> bool:
    """Whether a column of numbers and nulls has none with more digits than its float stands for."""
    shapes = column.json.translate(_SHAPES)
    if b"e" in shapes:
        return False
    if b"0" * 17 not in shapes:
        return True
    return encode(column.values) == column.json and max(map(abs, filter(None, column.values))) < 2**53


def column_keys(column: Column) -> list[Any]:
    """The key of each value; None for every blank."""
    if column.kinds and column.kinds <= {int, float, type(None)} and (keys := _number_keys(column)):
        return keys
    if bool in column.kinds and column.kinds <= {bool, type(None)}:
        return list(map({True: "true", False: "false"}.get, column.values))
    keys = column.values if column.kinds <= {str, type(None)} else list(map(key, column.exact))
    return [None if found == "" else found for found in keys] if "" in keys else keys


def _number_keys(column: Column) -> list[Any] | None:
    """Cut from the column's JSON, in which numbers are already shortest but for a `.0` or an exponent."""
    text = encode(column.values).decode()[1:-1] + ","
    if float in column.kinds:
        if "e" in text or not floats_are_exact(column):
            return None
        text = text.replace("-0.0,", "0,").replace(".0,", ",")
    keys = text[:-1].split(",")
    return [None if found == "null" else found for found in keys] if "null" in text else keys


def row_keys(batch: Batch, fields: Sequence[str], blank_matches: bool = True) -> list[Any]:
    """The key of each row. Without `blank_matches`, it is None where any of its fields is blank."""
    columns = [column_keys(batch.column(field)) for field in fields]
    if len(columns) == 1:
        return columns[0]
    keys = list(zip(*columns)) if columns else [()] * len(batch)
    return keys if blank_matches else [None if None in found else found for found in keys]
