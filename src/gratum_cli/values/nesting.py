"""Nested objects as `a.b` fields, and back."""

from functools import lru_cache

from gratum_cli.errors import Failure
from gratum_cli.values.json_values import MAX_DEPTH, Row, show


class NestingError(Failure):
    """A row has no flat or nested form. The caller knows which row, and adds that."""


def flatten(row: Row) -> Row:
    """A new row with a field for each leaf. Lists and empty objects are leaves."""
    flat: Row = {}
    _spread(row, "", flat)
    return flat


def _spread(nested: Row, prefix: str, flat: Row) -> None:
    for name, value in nested.items():
        path = prefix + name
        if type(value) is dict and value:
            _spread(value, path + ".", flat)
        elif path in flat:
            raise _collision(path)
        else:
            flat[path] = value


def unflatten(row: Row) -> Row:
    """A new row with dotted names as nested objects. It merges into the objects that the row has."""
    nested: Row = {}
    for name, value in row.items():
        if "." not in name and name not in nested:
            nested[name] = value
        else:
            _merge(nested, path_of(name), value, name)
    return nested


@lru_cache(maxsize=4096)
def path_of(name: str) -> tuple[str, ...]:
    """The parts of a dotted name. One with an empty part, such as `No.`, is no path."""
    parts = tuple(name.split("."))
    if len(parts) > MAX_DEPTH:
        raise NestingError(f"the name {show(name)} would nest more than {MAX_DEPTH} levels deep.")
    return parts if all(parts) else (name,)


def _merge(holder: Row, path: tuple[str, ...], value: object, name: str) -> None:
    for parent in path[:-1]:
        inner = holder.get(parent, {})
        if type(inner) is not dict:
            raise NestingError(
                f"{show(name)} collides with {show(parent)}, which is no object. Rename one of them."
            )
        holder[parent] = holder = inner.copy()  # it may be the caller's
    if path[-1] not in holder:
        holder[path[-1]] = value
    elif type(value) is dict and type(holder[path[-1]]) is dict:
        for key, item in value.items():
            _merge(holder, (path[-1], key), item, f"{name}.{key}")
    else:
        raise _collision(name)


def _collision(name: str) -> NestingError:
    return NestingError(f"two fields collide as {show(name)}. Rename one with rename-fields.")
