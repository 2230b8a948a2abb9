"""What a user's code or a library made, as a JSON value."""

import math
from typing import Any

import msgspec

from gratum_cli.values.json_values import MAX_DEPTH, SCALARS, decode, encode, to_text


def to_json_value(value: Any, depth: int = 0) -> Any:
    """Raises where there is none."""
    kind = type(value)
    if kind is float and not math.isfinite(value):
        raise ValueError(f"the result is {value}, which JSON cannot hold")
    if kind in SCALARS or kind is msgspec.Raw:
        return value
    if depth >= MAX_DEPTH:
        raise ValueError(f"the result is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        made = {
            name if type(name) is str else to_text(to_json_value(name)): to_json_value(item, depth + 1)
            for name, item in value.items()
        }
        if len(made) < len(value):
            raise ValueError("two keys of the result are the same as text")
        return made
    if isinstance(value, set | frozenset):  # their own order changes from run to run
        value = sorted(value, key=lambda item: (isinstance(item, str), item))
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "is_finite"):
        from gratum_cli.values.decimals import settle

        if (number := settle(value)) is not value:
            return to_json_value(number)
    if hasattr(value, "__iter__") and not isinstance(value, str | bytes | bytearray | memoryview):
        return [to_json_value(item, depth + 1) for item in value]
    return decode(encode(value))
