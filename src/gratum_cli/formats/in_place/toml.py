"""TOML in place, by tomlkit, which keeps the comments and the layout."""

import io
from contextlib import suppress
from datetime import date, time
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from gratum_cli.errors import Failure
from gratum_cli.formats.in_place.change import Editing, same
from gratum_cli.formats.in_place.documents import changed, mean_the_same, members
from gratum_cli.formats.in_place.records import line_end_of
from gratum_cli.formats.toml import load
from gratum_cli.values import Number


def edit(text: bytes, editing: Editing) -> bytes:
    name = editing.name
    old = load(io.BytesIO(text), name)
    (new,) = changed([old], editing)
    if same(old, new):
        return text
    with suppress(TOMLKitError):
        document = tomlkit.parse(text)
        if document.as_string().encode() == text:
            _patch(document, old, new, name)
            made = document.as_string().encode()
            if line_end_of(text) == b"\r\n":
                made = made.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
            if mean_the_same(load(io.BytesIO(made), name), new):
                return made if text.endswith(b"\n") or not text else made.rstrip(b"\r\n")
    raise Failure(f"cannot edit {name} so and keep its layout. Edit it with --format lines.")


def _patch(holder: Any, old: Any, new: Any, name: str) -> None:
    """Change a table or an array from the old value to the new one. Keys keep their order."""
    if isinstance(new, dict):
        gone = [holder.pop(key) if key not in new else None for key in old]
        for origin, key, was, value in members(old, new):
            if key in old:
                _set(holder, key, was, value, name)
            else:  # a renamed item takes its comment along
                holder[key] = _item(value, name) if origin is None else gone[origin]
        return
    pairs = list(members(old, new))
    kept = [origin for origin, *_ in pairs if origin is not None]
    if kept != sorted(set(kept)):  # they moved, so each place takes the value that is now there
        kept = list(range(min(len(old), len(new))))
        pairs = [
            (at, None, old[at], value) if at < len(old) else (None, None, None, value)
            for at, value in enumerate(new)
        ]
    for at in sorted(set(range(len(old))).difference(kept), reverse=True):
        del holder[at]
    for at, (origin, _, was, value) in enumerate(pairs):
        if origin is None:
            holder.insert(at, _item(value, name))
        else:
            _set(holder, at, was, value, name)


def _set(holder: Any, key: Any, old: Any, new: Any, name: str) -> None:
    if same(old, new):
        return
    if any(isinstance(old, kind) and isinstance(new, kind) for kind in (dict, list)) and new:
        _patch(holder[key], old, new, name)
        return
    if isinstance(holder[key], date | time) and isinstance(new, str):  # it was read as text
        with suppress(TOMLKitError):
            new = moment if isinstance(moment := tomlkit.value(new), date | time) else new
    holder[key] = _item(new, name)


def _item(value: Any, name: str) -> Any:
    if value is None:
        raise Failure(f"cannot edit {name} so, since TOML has no null. Remove the field instead.")
    if isinstance(value, dict):
        return {key: _item(member, name) for key, member in value.items()}
    if isinstance(value, list):
        return [_item(member, name) for member in value]
    return tomlkit.value(value.text) if isinstance(value, Number) else value
