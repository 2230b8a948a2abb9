"""Values as whole numbers, numbers, booleans and text. Each function here is, or makes, a `Change`."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Raw

from gratum_cli.editing.changes import TEXT_OR_NULL, Change, each_value
from gratum_cli.engine import Column
from gratum_cli.engine.batches.texts import texts_of
from gratum_cli.values import NUMBERS, key, to_text
from gratum_cli.values.spellings import Unconvertible
from gratum_cli.values.spellings.amounts import read_number, whole_number
from gratum_cli.values.spellings.booleans import read_boolean


def to_ints(decimal_comma: bool) -> Change:
    def convert(value: Any) -> int | None:
        if type(value) is int:
            return value
        if type(value) is not str:
            return whole_number(read_number(to_text(value)))
        if value.isdigit() and value.isascii() and len(value) < 100:
            return int(value)
        return whole_number(read_number(value, decimal_comma)) if value.strip() else None

    return _to_numbers({int}, "-?[1-9][0-9]{0,99}|0", convert)


def to_doubles(decimal_comma: bool) -> Change:
    plain = "-?(?:[1-9][0-9]{0,99}|0)" + ("" if decimal_comma else r"(?:\.[0-9]{1,99})?")
    is_plain = re.compile(plain).fullmatch

    def convert(value: Any) -> Any:
        if type(value) is str:
            if is_plain(value):
                return Raw(value)
            return Raw(read_number(value, decimal_comma)) if value.strip() else None
        if type(value) not in NUMBERS:
            raise Unconvertible("is not a number")
        return value

    return _to_numbers({*NUMBERS}, plain, convert)


def _to_numbers(kinds: set[type], plain: str, convert: Callable[[Any], Any]) -> Change:
    """Values of these kinds stay. Text that matches the regex `plain` is a JSON number as it stands."""
    all_plain = re.compile(f"(?:{plain})(?: (?:{plain}))*+").fullmatch

    def change(column: Column) -> list[Any] | None:
        if column.kinds <= kinds | {type(None)}:
            return None
        if column.kinds == {str}:
            joined = " ".join(column.values)
            if joined.count(" ") == len(column.values) - 1 and all_plain(joined):
                return list(map(Raw, column.values))
        return each_value(column, convert)

    return change


def to_booleans(column: Column) -> list[Any] | None:
    return each_value(column, _to_boolean)


def _to_boolean(value: Any) -> bool | None:
    if type(value) is str:
        return read_boolean(value) if value.strip() else None
    return bool(value) if value in (0, 1) and type(value) in (bool, int) else read_boolean(str(key(value)))


def to_texts(column: Column) -> list[Any] | None:
    if column.kinds <= TEXT_OR_NULL and "" not in column.values:
        return None
    return [text or None for text in texts_of(column)]
