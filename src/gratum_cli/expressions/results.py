"""What a user's code gave, as JSON values."""

import math
import re
from datetime import UTC, date, datetime
from itertools import chain
from typing import Any

from gratum_cli.engine import Column
from gratum_cli.engine.batches.column import Unpacked
from gratum_cli.values import SCALARS, encode, to_json_value
from gratum_cli.values.decimals import DECIMALS, EXACT, settle

_LEVELS_AT_ONCE = 4
_has_minus_zero = re.compile(rb"-0[.0]*+[,\]]").search


def to_column(results: list[Any]) -> tuple[Column, dict[int, Exception]]:
    """With null, and an error by its index, for each result that JSON cannot hold."""
    if DECIMALS & (kinds := set(map(type, results))):
        if kinds <= DECIMALS | {type(None)} and _is_settled(json := _as_json(results)):
            return Unpacked(json, b"\1" * len(results)), {}
        results = list(map(settle, results))
    elif kinds == {datetime} and all(time.tzinfo is None or time.tzinfo is UTC for time in results):
        json = encode(results).replace(b'Z"', b'+00:00"')  # as `isoformat` has it, in a tenth of the time
        return Unpacked(json, b"\1" * len(results)), {}
    elif kinds <= {date, datetime, type(None)}:
        same = dict(zip(map(id, results), results))  # not the equal ones, which may be in other zones
        texts = {identity: moment and moment.isoformat() for identity, moment in same.items()}
        results = list(map(texts.get, map(id, results)))
    column = Column(results)
    errors: dict[int, Exception] = {}
    if column.is_plain and column.kinds == {float} and math.isfinite(sum(results)):
        return column, errors
    if _all_json(results, _LEVELS_AT_ONCE) and _can_be_written(column):
        return column, errors
    values = []
    for index, result in enumerate(results):
        try:
            encode(value := to_json_value(result))
        except Exception as error:
            value, errors[index] = None, error
        values.append(value)
    return Column(values), errors


def _as_json(numbers: list[Any]) -> bytes:
    """In a third of the time that `encode` takes for Decimals."""
    text = EXACT.to_sci_string
    return f"[{','.join(['null' if number is None else text(number) for number in numbers])}]".encode()


def _is_settled(json: bytes) -> bool:
    """Whether these Decimals are written as `settle` would: with no exponent, NaN, Infinity or -0."""
    return not (any(letter in json for letter in b"ENI") or _has_minus_zero(json))


def _all_json(values: list[Any], levels: int) -> bool:
    """A whole level at a time, which spares most results a walk of their own."""
    kinds = set(map(type, values))

    def those(kind: type) -> list[Any]:
        return (
            values
            if kinds == {kind}
            else [value for value in values if type(value) is kind]
            if kind in kinds
            else []
        )

    if not math.isfinite(sum(those(float))):
        return False
    if kinds <= SCALARS:
        return True
    if (
        not levels
        or not kinds <= SCALARS | {list, dict}
        or set(map(type, chain.from_iterable(those(dict)))) - {str}
    ):
        return False
    return _all_json(list(chain.from_iterable([*those(list), *map(dict.values, those(dict))])), levels - 1)


def _can_be_written(column: Column) -> bool:
    try:
        return bool(column.json)
    except ValueError:  # half a character, or a number of thousands of digits
        return False
