"""The types that a rule can ask for. Text counts when it spells one, since a CSV file has nothing else."""

import re
from collections.abc import Callable, Collection
from datetime import datetime
from typing import Any

from gratum_cli.engine import Column
from gratum_cli.values import is_plain_number, key, to_text
from gratum_cli.values.spellings import Unconvertible
from gratum_cli.values.spellings.booleans import read_boolean

_is_whole = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.0+)?").fullmatch
_looks_like_date = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:.+)?").fullmatch


def are_dates(texts: Collection[str]) -> bool:
    """Whether all are real days in ISO 8601, with or without a time."""
    try:
        return all(map(_looks_like_date, texts)) and all(map(datetime.fromisoformat, texts))
    except ValueError:
        return False


def _is_int(value: Any) -> bool:
    if type(value) is str:
        return bool(_is_whole(value.strip()))
    # The digits decide, since a float may have rounded a fraction away.
    return type(value) is int or (
        isinstance(value, float) and value.is_integer() and _is_whole(str(key(value))) is not None
    )


def _is_number(value: Any) -> bool:
    return (
        isinstance(value, float)
        or _is_int(value)
        or bool(type(value) is str and is_plain_number(value.strip()))
    )


def _is_boolean(value: Any) -> bool:
    try:
        read_boolean(to_text(value))
    except Unconvertible:
        return False
    return True


# For each name: the Python types that need no second look, the test for others, and the words for it.
TYPES: dict[str, tuple[set[type], Callable[[Any], bool], str]] = {
    "int": ({int}, _is_int, "a whole number"),
    "number": ({int, float}, _is_number, "a number"),
    "boolean": ({bool}, _is_boolean, "a boolean"),
    "date": (
        set(),
        lambda value: type(value) is str and are_dates([value]),
        "an ISO date, such as 2024-03-01",
    ),
    "text": ({str}, lambda value: type(value) is str, "text"),
}


def fitting(name: str, column: Column) -> bytes:
    """A mask of the values that have this type. It says nothing of blanks."""
    sure, fits, _ = TYPES[name]
    if column.kinds <= sure | {type(None)}:
        return b"\1" * len(column.values)
    if column.kinds <= {str, type(None)}:  # text repeats, so ask once for each
        texts = set(filter(None, column.values))
        fits = (texts if name == "date" and are_dates(texts) else set(filter(fits, texts))).__contains__
    return bytes(map(fits, column.exact))
