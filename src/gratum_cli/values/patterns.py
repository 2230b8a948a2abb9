"""Patterns for field names, as a shell has them for files: `q1_*`, `user.*`, `items.*.a`."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from fnmatch import translate
from functools import lru_cache
from itertools import chain
from typing import Any

from gratum_cli.values.fields import EACH, indexes, splits

REST = "*"
has_wildcard = re.compile(r"[*?]|\[.+\]").search


@lru_cache(maxsize=1024)
def matcher(pattern: str) -> Callable[[str], bool]:
    """A pattern also matches itself, as `Weight [kg]` must."""
    match = re.compile(translate(pattern)).match
    return lambda name: name == pattern or bool(match(name))


def matching(pattern: str, values: Sequence[Any]) -> list[str]:
    """The paths inside these values that match. A wildcard stays in one object, and * on a list stays."""
    objects = [value for value in values if type(value) is dict]
    names = dict.fromkeys(chain.from_iterable(objects))
    found = list(filter(matcher(pattern), names))
    for parent, rest in splits(pattern):
        for name in filter(matcher(parent), names):
            inner = [value[name] for value in objects if name in value]
            found += [f"{name}.{path}" for path in matching(rest, inner)]
    step, dot, rest = pattern.partition(".")
    lists = [value for value in values if type(value) is list]
    picked = (value[at] for value in lists for at in indexes(value, step))
    if elements := list(chain.from_iterable(lists) if step == EACH else picked):
        found += [f"{step}.{path}" for path in matching(rest, elements)] if dot else [step]
    return found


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
