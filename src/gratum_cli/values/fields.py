"""Field names: lists of them, and dotted paths into nested objects and lists."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, chain, pairwise, repeat
from operator import itemgetter
from typing import Any

from gratum_cli.errors import UsageError
from gratum_cli.values.json_values import Row, show

Place = tuple[Any, Any]  # an object and a key, or a list and an index
EACH = "*"
_NOTHING = object()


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


@lru_cache(maxsize=4096)
def splits(path: str) -> tuple[tuple[str, str], ...]:
    """Each way to read a dotted name as a parent and a name inside it."""
    return tuple((path[:at], path[at + 1 :]) for at, sign in enumerate(path) if sign == ".")


@lru_cache(maxsize=4096)
def _index(step: str) -> int | None:
    return int(step) if re.fullmatch("-?[0-9]{1,18}", step) else None


@lru_cache(maxsize=4096)
def _picks(step: str) -> bool:
    return step == EACH or _index(step) is not None


@lru_cache(maxsize=4096)
def into_lists(path: str) -> bool:
    """Whether a path has a step that picks from a list: 0, -1 or *."""
    return "." in path and any(map(_picks, path.split(".")[1:]))


@lru_cache(maxsize=4096)
def spreads(path: str) -> bool:
    """Whether a path goes to each element of a list."""
    return EACH in path and EACH in path.split(".")[1:]


def indexes(value: Any, step: str) -> Sequence[int]:
    """The elements that one step of a path picks, if the value is a list."""
    if type(value) is not list:
        return ()
    if step == EACH:
        return range(len(value))
    at, size = _index(step), len(value)
    return (at % size,) if at is not None and -size <= at < size else ()


def _picked(holders: Sequence[Any], step: str) -> list[Place]:
    found: list[Place] = [(holder, step) for holder in holders if type(holder) is dict and step in holder]
    if step == EACH:
        found += [(holder, at) for holder in holders if type(holder) is list for at in range(len(holder))]
    elif _picks(step):
        found += [(holder, at) for holder in holders for at in indexes(holder, step)]
    return found


def places(rows: Sequence[Any], path: str) -> list[Place]:
    """Wherever a field is in these rows: under its literal name first, then as a dotted path."""
    found = _picked(rows, path)
    for parent, rest in splits(path):
        if inner := [holder[key] for holder, key in _picked(rows, parent)]:
            found += places(inner, rest)
    return found


def locate(row: Any, path: str) -> Place | None:
    """The first of its places."""
    if type(row) is dict and path in row:
        return row, path
    return next(iter(places([row], path)), None)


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
    if step != EACH:
        for at in indexes(holder, step):
            return get(holder[at], rest, default) if dot else holder[at]
        return default
    values = [get(holder[at], rest, _NOTHING) if dot else holder[at] for at in indexes(holder, step)]
    found = [None if value is _NOTHING else value for value in values]
    return found if values.count(_NOTHING) < len(values) else default


def get_all(holders: Sequence[Any], path: str, default: Any = None) -> list[Any]:
    """`get` for each. Where they are alike, all take a step at once, which is several times as quick."""
    kinds, (step, dot, rest) = set(map(type, holders)), path.partition(".")
    if kinds == {dict} and not dot:
        return list(map(dict.get, holders, repeat(path), repeat(default)))
    if kinds == {list} and (at := _index(step)) is not None:
        with suppress(IndexError):
            elements = list(map(itemgetter(at), holders))
            return get_all(elements, rest, default) if dot else elements
    if step == EACH and dict not in kinds:
        lists = [holder if type(holder) is list else () for holder in holders]
        elements = list(chain.from_iterable(lists))
        if _NOTHING not in (values := get_all(elements, rest, _NOTHING) if dot else elements):
            spans = pairwise(accumulate(map(len, lists), initial=0))
            return [values[start:end] or default for start, end in spans]
    return [get(holder, path, default) for holder in holders]


def targets(holder: Any, path: str) -> list[Place]:
    """Where a field is written: where it is, else into its nested object, else under its literal name.

    No list is made or grows, so a path into one may have no target.
    """
    if type(holder) is not dict:
        step, dot, rest = path.partition(".")
        found: list[Place] = []
        for at in indexes(holder, step):
            found += targets(holder[at], rest) if dot else [(holder, at)]
        return found
    if path in holder or "." not in path:
        return [(holder, path)]
    way, has_room = None, not spreads(path)
    for parent, rest in splits(path):
        inner = holder.get(parent, _NOTHING)
        if inner is _NOTHING:
            continue
        wants_list = _picks(rest.partition(".")[0])
        if type(inner) is dict or (wants_list and type(inner) is list):
            if way is None or (locate(inner, rest) and not locate(*way)):
                way = inner, rest
        elif wants_list and inner is None:
            has_room = False
    return targets(*way) if way else [(holder, path)] * has_room


def put_all(rows: Sequence[Row], path: str, values: Sequence[Any]) -> None:
    """`put` for each, with a short way for the likes of items.0.a and items.*.a."""
    steps = path.split(".")
    if len(steps) != 3 or not _picks(steps[1]) or _picks(steps[2]):
        for row, value in zip(rows, values):
            put(row, path, value)
        return
    parent, step, key = steps
    holder, at = f"{parent}.{step}", _index(step)
    picked = slice(None) if at is None else slice(at, at + 1 or None)
    for row, value in zip(rows, values):
        if type(inner := row.get(parent)) is list and path not in row and holder not in row:
            for element in inner[picked]:
                if type(element) is dict:
                    element[key] = value
        else:
            put(row, path, value)


def put(row: Row, path: str, value: Any) -> None:
    for holder, key in targets(row, path):
        holder[key] = value


def delete(rows: Sequence[Row], fields: Iterable[str]) -> None:
    """Indexes count as they did before, and a row may have both "a.b" and {"a": {"b": …}}."""
    elements = {}
    for holder, key in [place for field in fields for place in places(rows, field)]:
        if type(holder) is dict:
            holder.pop(key, None)
        else:
            elements[key, id(holder)] = holder
    for at in sorted(elements, reverse=True):
        del elements[at][at[0]]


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
