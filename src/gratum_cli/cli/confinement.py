"""In `exchange`, a value from a row cannot lead a location out of the folder that the pipeline names."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from gratum_cli.commands import Role
from gratum_cli.engine.scope import Scope
from gratum_cli.engine.words import fill, placeholder_matches, placeholders
from gratum_cli.errors import UsageError
from gratum_cli.locations import scheme_of
from gratum_cli.values import parse_assignment, show


def confine(roles: Mapping[str | None, Role], given: Mapping[str, Any], scope: Scope) -> None:
    """Refuse the arguments, not yet filled in, if the outer row's values would lead one astray."""
    for name, value in given.items() if scope.outer_row else ():
        if (role := roles[name]) in (Role.INPUT, Role.NAMED_INPUT, Role.OUTPUT) and value:
            for word in [value] if isinstance(value, str) else value:
                location = word.partition("=")[2] if role is Role.NAMED_INPUT else word
                _check(location, scope, writes=role is Role.OUTPUT)


def passing_on(assignments: Sequence[str], scope: Scope) -> Scope:
    """The scope of a step with these --var, not yet filled in. After `x={n}`, x is as much data as n."""
    if not scope.outer_row:
        return scope
    names = {
        parse_assignment(fill(text, scope.values))[0]
        for text in assignments
        if any(_is_data(name, scope) for name in placeholders(text))
    }
    return replace(scope, from_row=scope.from_row | names)


def _is_data(name: str, scope: Scope) -> bool:
    return name not in scope.variables or name in scope.from_row


def _check(word: str, scope: Scope, writes: bool) -> None:
    location = fill(word, scope.values)
    if scheme_of(location).web:
        return
    for found in placeholder_matches(word):
        if not _is_data(name := found[1], scope) or found[0] == word:
            continue
        start, end = (len(fill(word[:at], scope.values)) for at in found.span())
        if _climbs(location, start, end) if start else writes and _is_elsewhere(location):
            raise UsageError(
                f"{name} is {show(scope.values[name])}, which leads out of the folder of {word}."
            )


def _climbs(location: str, start: int, end: int) -> bool:
    """Whether the names that this part of a location touches lead above the folder before them."""
    path = location.replace("\\", "/")
    names = path[path.rfind("/", 0, start) + 1 : (path + "/").index("/", end)]
    if "://" in location:
        from urllib.parse import unquote

        names = unquote(names).replace("\\", "/")
    return posixpath.normpath(f"./{names}").partition("/")[0] == ".."


def _is_elsewhere(location: str) -> bool:
    """For a destination with no folder before its value, which then means the current one."""
    here = os.path.join(os.getcwd(), "")
    return "://" in location or not os.path.abspath(os.path.expanduser(location)).startswith(here)
