"""The keys and ranks of whole columns, with shortcuts for the common kinds."""

from collections.abc import Container, Hashable, Sequence
from typing import Any

from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import Column
from gratum_cli.values import NUMBERS, as_number_key, encode, is_plain_number, key
from gratum_cli.values.order import rank

_SHAPES = bytes.maketrans(b"123456789.E", b"0000000000e")


def keys_against(column: Column, wanted: Container[Hashable]) -> list[Any]:
    """The column's keys, for looking up among some that `typed_keys` gave."""
    keys = column_keys(column)
    if column.kinds.isdisjoint(NUMBERS):
        return keys
    spelt = {found for found in set(keys) if as_number_key(found) in wanted and found not in wanted}
    if not spelt:
        return keys
    return [
        as_number_key(found) if found in spelt and type(value) is not str else found
        for found, value in zip(keys, column.values)
    ]


def floats_are_exact(column: Column) -> bool:
    """Whether a column of numbers and nulls has none with more digits than its float stands for."""
    shapes = column.json.translate(_SHAPES)
    if b"e" in shapes:
        return False
    if b"0" * 17 not in shapes:
        return True
    return encode(column.values) == column.json and max(map(abs, filter(None, column.values))) < 2**53


def column_keys(column: Column) -> list[Any]:
    """The key of each value; None for every blank."""
    if column.kinds and column.kinds <= {int, float, type(None)} and (keys := _number_keys(column)):
        return keys
    if bool in column.kinds and column.kinds <= {bool, type(None)}:
        return list(map({True: "true", False: "false"}.get, column.values))
    keys = column.values if column.kinds <= {str, type(None)} else list(map(key, column.exact))
    return [None if found == "" else found for found in keys] if "" in keys else keys


def _number_keys(column: Column) -> list[Any] | None:
    """Cut from the column's JSON, in which numbers are already shortest but for a `.0` or an exponent."""
    text = encode(column.values).decode()[1:-1] + ","
    if float in column.kinds:
        if "e" in text or not floats_are_exact(column):
            return None
        text = text.replace("-0.0,", "0,").replace(".0,", ",")
    keys = text[:-1].split(",")
    return [None if found == "null" else found for found in keys] if "null" in text else keys


def row_keys(batch: Batch, fields: Sequence[str], blank_matches: bool = True) -> list[Any]:
    """The key of each row. Without `blank_matches`, it is None where any of its fields is blank."""
    columns = [column_keys(batch.column(field)) for field in fields]
    if len(columns) == 1:
        return columns[0]
    keys = list(zip(*columns)) if columns else [()] * len(batch)
    return keys if blank_matches else [None if None in found else found for found in keys]


def ranks(column: Column) -> list[Any]:
    """The rank of each value."""
    kinds, values = column.kinds - {type(None)}, column.values
    if kinds <= {int} or (kinds <= {int, float} and floats_are_exact(column)):
        return values
    if kinds == {str} and not any(map(is_plain_number, filter(None, values))):
        return [text or None for text in values] if "" in values else values
    return list(map(rank, column.exact))
