"""How two versions of a row differ, whatever formats they came from."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any

import msgspec

from gratum_cli.engine.batches import repeated_keys
from gratum_cli.values import Row, decode, decode_shallow, is_blank, key, to_number

_NULL = msgspec.Raw(b"null")


def changed_fields(
    old_line: bytes, new_line: bytes, old_key: Collection[str], new_key: Collection[str]
) -> Row:
    """`{name: {"old": …, "new": …}}` for the fields that differ, other than those of the key."""
    old, new = (repeated_keys.checked(line, decode_shallow(line)) for line in (old_line, new_line))
    for row, fields in ((old, old_key), (new, new_key)):
        for field in fields:
            row.pop(field, None)
    changes = {}
    for name in () if old == new else new | old:
        before, after = old.get(name, _NULL), new.get(name, _NULL)
        if before != after and not _same_json(bytes(before), bytes(after)):
            changes[name] = {"old": before, "new": after}
    return changes


def _same_json(old: bytes, new: bytes) -> bool:
    if old.strip(b'"') == new.strip(b'"') and (old[-1:].isdigit() or new[-1:].isdigit()):
        return True  # a number, and its very digits as text
    return _same_short(old, new) if len(old) + len(new) < 100 else same(decode(old), decode(new))


@lru_cache(maxsize=4096)
def _same_short(old: bytes, new: bytes) -> bool:
    """Between two formats the same few pairs come again and again, such as null and ""."""
    return same(decode(old), decode(new))


def same(old: Any, new: Any) -> bool:
    """All blanks are one, and text is the number that it spells. Two texts must be the very same."""
    if type(old) is dict and type(new) is dict:
        return all(same(old.get(name), new.get(name)) for name in old | new)
    if type(old) is list and type(new) is list:
        return len(old) == len(new) and all(map(same, old, new))
    if is_blank(old) or is_blank(new):
        return is_blank(old) and is_blank(new)
    if (type(old) is str) != (type(new) is str):
        old, new = _spelled(old), _spelled(new)
    return key(old) == key(new)


def _spelled(value: Any) -> Any:
    number = to_number(value) if type(value) is str else None
    return value if number is None else number
