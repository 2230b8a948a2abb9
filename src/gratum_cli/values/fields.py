"""Field names: lists of them, and dotted paths into nested objects."""

from collections.abc import Iterator
from typing import Any

from gratum_cli.errors import UsageError
from gratum_cli.values.json_values import Row, show


def parse_fields(text: str) -> list[str]:
    """FIELDS on the command line: names with commas between them, quoted as in CSV."""
    import csv

    try:
        names = next(csv.reader([text], skipinitialspace=True, strict=True), [])
    except csv.Error as error:
        raise UsageError(f"the quotes in the field list {show(text)} do not match.") from error
    if not names or ("" in names and '""' not in text):
        raise UsageError(f"the field list {show(text)} has an empty name.")
    return list(dict.fromkeys(names))


def splits(path: str) -> Iterator[tuple[str, str]]:
    """Each way to read a dotted name as a parent and a name inside it."""
    at = path.find(".")
    while at >= 0:
        yield path[:at], path[at + 1 :]
        at = path.find(".", at + 1)


def locate(row: Any, path: str) -> tuple[Row, str] | None:
    """The object that holds a field and the key there: literally, else as a dotted path."""
    if type(row) is not dict:
        return None
    if path in row:
        return row, path
    for parent, rest in splits(path):
        if found := locate(row.get(parent), rest):
            return found
    return None


def get(row: Any, path: str, default: Any = None) -> Any:
    found = locate(row, path)
    return found[0][found[1]] if found else default


def put(row: Row, path: str, value: Any) -> None:
    """Write a field: where it is, else into the nested object if that exists, else literally."""
    holder, name = locate(row, path) or (row, path)
    if name not in holder:
        for parent, rest in splits(path):
            if type(row.get(parent)) is dict:
                put(row[parent], rest, value)
                return
    holder[name] = value


def delete(row: Row, path: str) -> None:
    while found := locate(row, path):  # a row may have both "a.b" and {"a": {"b": …}}
        del found[0][found[1]]


def paths(row: Row, prefix: str = "") -> Iterator[str]:
    """Every name that reaches a value of this row."""
    for name, value in row.items():
        yield prefix + name
        if type(value) is dict:
            yield from paths(value, f"{prefix}{name}.")


def free_name(name: str, taken: Any) -> str:
    """The name, or else the first of name_2, name_3… that is not in `taken`."""
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name}_{number}"
    return free


def nearest(name: str, names: Any) -> str | None:
    """The real name that a misspelt one most likely means."""
    import difflib

    folded: dict[str, str] = {real.casefold(): real for real in names}
    matches = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.6)
    return folded[matches[0]] if matches else None
