"""Field names: lists of them, and dotted paths into nested objects and lists."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gratum_cli.errors import UsageError
from gratum_cli.values.json_values import Row, show

Place = tuple[Any, Any]  # an object and a key, or a list and an index
EACH = "*"
_NOTHING = object()
_is_index = re.compile("-?[0-9]{1,18}").fullmatch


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


def field_list(names: Iterable[str]) -> str:
    """What `parse_fields` reads as these names."""
    return ",".join('"' + name.replace('"', '""') + '"' for name in names)


def splits(path: str) -> Iterator[tuple[str, str]]:
    """Each way to read a dotted name as a parent and a name inside it."""
    at = path.find(".")
    while at >= 0:
        yield path[:at], path[at + 1 :]
        at = path.find(".", at + 1)


def into_lists(path: str) -> bool:
    """Whether a path has a step that picks from a list: 0, -1 or *."""
    return "." in path and any(step == EACH or _is_index(step) for step in path.split(".")[1:])


def spreads(path: str) -> bool:
    """Whether a path goes to each element of a list."""
    return EACH in path and EACH in path.split(".")[1:]


def _keys(holder: Any, step: str) -> Sequence[Any]:
    """The keys or indexes that one step of a path picks."""
    if type(holder) is dict:
        return (step,) if step in holder else ()
    if type(holder) is not list:
        return ()
    if step == EACH:
        return range(len(holder))
    is_there = _is_index(step) and -len(holder) <= int(step) < len(holder)
    return (int(step) % len(holder),) if is_there else ()


def places(holder: Any, path: str) -> list[Place]:
    """Wherever a field is: under its literal name first, then as a dotted path."""
    found = [(holder, key) for key in _keys(holder, path)]
    for parent, rest in splits(path):
        for key in _keys(holder, parent):
            found += places(holder[key], rest)
    return found


def locate(row: Any, path: str) -> Place | None:
    """The first of its places."""
    return next(iter(places(row, path)), None)


def get(holder: Any, path: str, default: Any = None) -> Any:
    """A field's value. With *, a list that has one for each element, unless no element has the field."""
    if type(holder) is dict:
        if path in holder:
            return holder[path]
        for parent, rest in splits(path):
            if parent in holder and (value := get(holder[parent], rest, _NOTHING)) is not _NOTHING:
                return value
        return default
    step, dot, rest = path.partition(".")
    values = [get(holder[at], rest, _NOTHING) if dot else holder[at] for at in _keys(holder, step)]
    if values.count(_NOTHING) == len(values):
        return default
    return [None if value is _NOTHING else value for value in values] if step == EACH else values[0]


def targets(holder: Any, path: str) -> list[Place]:
    """Where a field is written: where it is, else into its nested object, else under its literal name.

    No list is made or grows, so a path into one may have no target.
    """
    if type(holder) is not dict:
        step, dot, rest = path.partition(".")
        keys = _keys(holder, step)
        return [to for at in keys for to in (targets(holder[at], rest) if dot else [(holder, at)])]
    if path in holder:
        return [(holder, path)]
    ways = [(holder[parent], rest) for parent, rest in splits(path) if _leads_into(holder.get(parent), rest)]
    if not ways:
        lacks_list = any(
            holder.get(parent, _NOTHING) is None and _leads_into([], rest) for parent, rest in splits(path)
        )
        return [] if lacks_list or spreads(path) else [(holder, path)]
    return targets(*next((way for way in ways if len(ways) == 1 or places(*way)), ways[0]))


def _leads_into(value: Any, path: str) -> bool:
    return type(value) is dict or (type(value) is list and into_lists("." + path.partition(".")[0]))


def put(row: Row, path: str, value: Any) -> None:
    for holder, key in targets(row, path):
        holder[key] = value


def delete(row: Row, *fields: str) -> None:
    """Indexes count as they did before, and a row may have both "a.b" and {"a": {"b": …}}."""
    found = {(id(holder), key): holder for field in fields for holder, key in places(row, field)}
    for at in sorted(found, reverse=True):
        del found[at][at[1]]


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
