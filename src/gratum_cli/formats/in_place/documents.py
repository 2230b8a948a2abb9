"""Files of nested values: which of them are the rows, and which members of two values belong together."""

from collections.abc import Iterator
from typing import Any

from gratum_cli.engine import Lines
from gratum_cli.errors import Failure, UsageError
from gratum_cli.formats.in_place.change import Editing, Origins, matched, row_of, same
from gratum_cli.values import encode, fields, get


class _Traced(list[Any]):
    """A list that knows where its members stood before."""

    origins: Origins


def changed(documents: list[Any], editing: Editing) -> list[Any]:
    """The documents, after the steps have had their rows."""
    name, path = editing.name, editing.path
    if len(documents) != 1:
        if path or not all(isinstance(document, dict) for document in documents):
            raise Failure(f"{name} has several documents, so each must be an object, with no --path.")
        return _changed_list(documents, editing)
    if not path:
        return [_changed_value(documents[0], editing)]
    document = row_of(encode({"": documents[0]}))[""]
    if not (isinstance(document, dict) and isinstance(rows := get(document, path, None), list | dict)):
        if editing.ctx.missing_ok:
            return documents
        raise UsageError(f"{name} has no list or object at --path {path}. (--missing-ok allows this.)")
    fields.put(document, path, _changed_value(rows, editing))
    return [document]


def _changed_value(value: Any, editing: Editing) -> Any:
    if value is None:
        return value
    if isinstance(value, list):
        if any(isinstance(item, list) and any(isinstance(row, dict) for row in item) for item in value):
            raise Failure(
                f"the rows of {editing.name} are in lists within a list. Read it and save a new file."
            )
        return _changed_list(value, editing)
    rows = _changed_list([value], editing)
    if len(rows) != 1 and not editing.ctx.verdict().anything_faulty:
        raise Failure(
            f"{editing.name} holds one object, but the steps gave {len(rows):,} rows. "
            "If its rows are in a list inside it, name that with --path."
        )
    return rows[0] if len(rows) == 1 else value


def _changed_list(values: list[Any], editing: Editing) -> list[Any]:
    """As in reading, what is no object is the field `value` of a row."""
    change = editing.change(
        [Lines.of(item if isinstance(item, dict) else {"value": item} for item in values)]
    )
    made = _Traced()
    made.origins = change.origins
    all_bare = bool(values) and not any(isinstance(item, dict) for item in values)
    for origin, row in zip(change.origins, map(row_of, change.new)):
        was_bare = all_bare if origin is None else not isinstance(values[origin], dict)
        made.append(row["value"] if was_bare and list(row) == ["value"] else row)
    return made


def are_alike(old: Any, new: Any) -> bool:
    """Whether both are objects or both are lists, and neither is empty."""
    return bool(old and new) and any(isinstance(old, kind) and isinstance(new, kind) for kind in (dict, list))


def members(old: Any, new: Any) -> Iterator[tuple[int | None, str | None, Any, Any]]:
    """For each member of the new value: the index of its origin, its name, its old value and its new one."""
    if isinstance(new, list):
        origins = getattr(new, "origins", None) or matched(list(map(encode, old)), list(map(encode, new)))
        for origin, value in zip(origins, new):
            yield origin, None, None if origin is None else old[origin], value
        return
    places, values = {name: at for at, name in enumerate(old)}, list(old.values())
    gone = [at for name, at in places.items() if name not in new]
    for name, value in new.items():
        origin = places.get(name)
        if (
            origin is None
            and (origin := next((at for at in gone if same(values[at], value)), None)) is not None
        ):
            gone.remove(origin)  # it was renamed
        yield origin, name, None if origin is None else values[origin], value


def mean_the_same(one: Any, other: Any) -> bool:
    """Whatever the order of their keys."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(mean_the_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(mean_the_same, one, other))
    return same(one, other)
