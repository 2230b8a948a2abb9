"""Patterns for field names, as a shell has them for files: `q1_*`, `user.*`, `items.*.a`."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fnmatch import translate
from functools import lru_cache
from typing import Any

from gratum_cli.values.fields import EACH, into_lists, splits

REST = "*"
has_wildcard = re.compile(r"[*?]|\[.+\]").search


@lru_cache(maxsize=1024)
def matcher(pattern: str) -> Callable[[str], bool]:
    """A pattern also matches itself, as `Weight [kg]` must."""
    match = re.compile(translate(pattern)).match
    return lambda name: name == pattern or bool(match(name))


def matching(pattern: str, value: Any) -> Iterator[str]:
    """The paths inside a value that match. A wildcard stays in one object, and * on a list stays as it is."""
    if type(value) is dict:
        yield from filter(matcher(pattern), value)
        for parent, rest in splits(pattern):
            for name in filter(matcher(parent), value):
                yield from (f"{name}.{path}" for path in matching(rest, value[name]))
    elif type(value) is list and value:
        step, dot, rest = pattern.partition(".")
        if step == EACH:
            elements = value
        elif into_lists("." + step) and -len(value) <= int(step) < len(value):
            elements = [value[int(step)]]
        else:
            return
        yield from (f"{step}.{path}" for one in elements for path in matching(rest, one)) if dot else [step]


def expanded(names: Sequence[str], matches: Callable[[str], Iterable[str] | None]) -> list[list[str]]:
    """The fields that each of a list's names stands for. `matches` gives None for a plain name.

    A field that the list names is left to that place, and * gets what no other pattern does.
    """
    found = {name: matches(name) for name in names}
    taken = {name for name, fields in found.items() if fields is None}
    given: dict[str, list[str]] = {}
    for name in sorted(found, key=REST.__eq__):
        fields = found[name]
        given[name] = [name] if fields is None else [field for field in fields if field not in taken]
        taken.update(given[name])
    return [given[name] for name in names]


def among(listed: Sequence[str], header: Collection[str]) -> list[str]:
    """For a source: the columns that a list stands for. What matches none stays, to be found misspelt."""
    columns = []
    for name in listed:
        is_pattern = has_wildcard(name) and name not in header
        columns += list(filter(matcher(name), header if is_pattern else ())) or [name]
    return columns
