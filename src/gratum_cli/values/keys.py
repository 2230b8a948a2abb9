"""Keys: when two values count as the same, in ==, joins, groups and the like."""

from collections.abc import Hashable
from typing import Any

from gratum_cli.values.foreign import to_json_value
from gratum_cli.values.json_values import NUMBERS, Number, parse_value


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
        from gratum_cli.values.decimals import UNLIMITED, scientific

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
    return {text} if key(value) == text else {text, as_number_key(key(value))}


def as_number_key(found: Hashable) -> Hashable:
    return True, found  # no list's key holds True
