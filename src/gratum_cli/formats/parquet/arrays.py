"""JSON values as an Arrow array of a given type. It undoes what the reader does, and changes no value."""

import re
from base64 import b64decode
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import partial
from itertools import accumulate
from typing import Any
from uuid import UUID

import pyarrow as pa
from pyarrow import types

from gratum_cli.engine import Column
from gratum_cli.engine.batches.arrow.without_pandas import keep_pandas_out
from gratum_cli.engine.profiling import NULL, all_doubles, spellings
from gratum_cli.errors import Failure
from gratum_cli.formats.parquet.types import PLACES, of_arrow
from gratum_cli.values import decode, encode, is_blank, show, to_text
from gratum_cli.values.data_types import DataType
from gratum_cli.values.digits import fits_double, fits_single, spells_number

keep_pandas_out()

MISFITS = (ValueError, TypeError, LookupError, ArithmeticError, pa.ArrowException)
CYCLE_DAYS = 146_097  # the calendar repeats after 400 years
_CLOCK = r"([01]\d|2[0-4]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?"
_MOMENT = re.compile(rf"(-?\d+)-(\d\d)-(\d\d)(?:[T ]{_CLOCK}(Z|([+-])(\d\d):?(\d\d)?)?)?", re.ASCII)
_DURATION = re.compile(r"(-)?P(?:(-?\d+)D)?(?:T(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?[\d.]+)S)?)?", re.ASCII)
_INFINITE = {"Infinity": 1, "infinity": 1, "-Infinity": -1, "-infinity": -1}


def to_array(column: Column, kind: Any) -> Any:
    """Raises one of MISFITS if the type cannot hold some value."""
    with suppress(*MISFITS):
        if (array := _all_at_once(column, kind)) is not None:
            return array
    return _array(column.exact, kind)


def strict_array(
    column: Column, name: str, kind: Any, numbers: Sequence[int], declared: DataType | None = None
) -> Any:
    """Fails at the first value that does not fit, and names its row."""

    def fitted(some: Column) -> Any:
        array = to_array(some, kind)
        _require(not declared or _is_within(declared, array))
        return array

    with suppress(*MISFITS):
        return fitted(column)
    for number, value in zip(numbers, column.exact):
        try:
            fitted(Column([value]))
        except MISFITS:
            spelt = declared or of_arrow(kind)
            raise Failure(
                f"row {number}: {name} is {show(value)}, which the type {spelt} cannot hold unchanged."
            ) from None
    raise Failure(f"the type {kind} cannot hold all the values of {name}.")


def _is_within(declared: DataType, array: Any) -> bool:
    """The limits that Arrow's types lack: the length of text, and the places of a second."""
    if declared.name == "text" and declared.size:
        return all(len(text) <= declared.size for text in array.drop_null().to_pylist())
    if declared.name.startswith("time") and declared.places not in (None, PLACES[array.type.unit]):
        step = 10 ** max(0, PLACES[array.type.unit] - (declared.places or 0))
        return not any(count % step for count in _counts(array).drop_null().to_pylist())
    return True


def _counts(array: Any) -> Any:
    return array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())


def _all_at_once(column: Column, kind: Any) -> Any:
    """Arrow's own conversions, where they refuse whatever they would change."""
    classes = column.kinds - {NULL}
    if column.in_arrow and classes:
        from gratum_cli.formats.parquet.casting import cast

        return cast(column, kind)
    if classes == {str}:
        if kind == pa.string():
            return pa.array(column.values, kind)
        if types.is_timestamp(kind) or types.is_date32(kind):
            return pa.array([text or None for text in column.values], pa.string()).cast(kind)
    elif (classes == {int} and types.is_integer(kind)) or (classes == {bool} and types.is_boolean(kind)):
        return pa.array(column.values, kind)
    elif classes <= {int, float} and kind == pa.float64():
        return pa.array(column.values, kind) if all_doubles(column) else None
    elif classes <= {int, float} and types.is_decimal(kind) and b"e" not in column.json.lower():
        return pa.array([text and Decimal(text) for text in spellings(column)], kind)
    return None


def _array(values: list[Any], kind: Any) -> Any:
    if types.is_dictionary(kind):
        return _array(values, kind.value_type).dictionary_encode().cast(kind)
    if isinstance(kind, pa.BaseExtensionType):
        convert = _EXTENSIONS.get(kind.extension_name)
        storage = kind.storage_type
        stored = pa.array(_each(convert, values), storage) if convert else _array(values, storage)
        return pa.ExtensionArray.from_storage(kind, stored)
    if types.is_nested(kind):
        return _nested(_each(lambda value: decode(value) if type(value) is str else value, values), kind)
    if "string" in str(kind):
        return pa.array([None if value is None else to_text(value) for value in values], kind)
    if "binary" in str(kind):
        return pa.array([None if text is None else b64decode(text, validate=True) for text in values], kind)
    if types.is_temporal(kind):
        counts = _each(partial(_count, kind), values)
        return pa.array(counts, pa.int32() if kind.bit_width == 32 else pa.int64()).view(kind)
    if types.is_floating(kind):
        return pa.array(_each(partial(_float, kind.bit_width), values), pa.float64()).cast(kind)
    if types.is_integer(kind):
        return pa.array(_each(lambda value: _whole(_decimal(value)), values), kind)
    if types.is_decimal(kind):
        return pa.array(_each(_decimal, values), kind)
    if types.is_boolean(kind):
        return pa.array(_each(lambda value: _BOOLEANS[to_text(value).lower()], values), kind)
    return pa.array(values, kind)


def json_text(value: Any) -> str:
    """Text that is JSON already stays as it is."""
    with suppress(*MISFITS):
        if type(value) is str:
            decode(value)
            return value
    return encode(value).decode()


_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_EXTENSIONS: dict[str, Callable[[Any], Any]] = {
    "arrow.uuid": lambda value: UUID(to_text(value)).bytes,
    "arrow.json": json_text,
}


def _each(convert: Callable[[Any], Any], values: list[Any]) -> list[Any]:
    return [None if is_blank(value) else convert(value) for value in values]


def _require(holds: object) -> None:
    if not holds:
        raise ValueError


def _decimal(value: Any) -> Decimal:
    text = to_text(value)
    _require(spells_number(text) if type(value) is str else not isinstance(value, bool | list | dict))
    _require(abs((number := Decimal(text)).adjusted()) < 400)
    return number


def _whole(number: Decimal) -> int:
    _require(number == int(number))
    return int(number)


def _float(bits: int, value: Any) -> float:
    if value in ("NaN", "Infinity", "-Infinity"):
        return float(value)
    number = _decimal(value)
    _require(fits_double(str(number)) and (bits == 64 or fits_single(float(number))))
    return float(number)


def _count(kind: Any, text: str) -> int:
    """A date, time or duration, in the type's units."""
    if text in _INFINITE and (types.is_date32(kind) or types.is_timestamp(kind)):
        return int(_INFINITE[text] * (2 ** (kind.bit_width - 1) - 1))
    if types.is_duration(kind):
        minus, days, *clock = _parts(_DURATION, text)
        seconds = (int(days or 0) * 86_400 + _seconds(*clock)) * (-1 if minus else 1)
    elif types.is_time(kind):
        seconds = _seconds(*_parts(_CLOCK, text))
        _require(seconds <= 86_400)
    else:
        year, month, day, *clock, _, sign, hours, minutes = _parts(_MOMENT, text)
        cycles, year = divmod(int(year) - 2000, 400)
        days = (date(2000 + year, int(month), int(day)) - date(1970, 1, 1)).days + cycles * CYCLE_DAYS
        offset = _seconds(hours, minutes) * (-1 if sign == "-" else 1)
        _require(not offset or getattr(kind, "tz", None))
        seconds = days * 86_400 + _seconds(*clock) - offset
        if types.is_date(kind):
            return _whole(seconds / 86_400) * (1 if kind.bit_width == 32 else 86_400_000)
    return _whole(seconds.scaleb(PLACES[kind.unit]))


def _parts(pattern: str | re.Pattern[str], text: str) -> tuple[Any, ...]:
    if not (found := re.fullmatch(pattern, text)):
        raise ValueError
    return found.groups()


def _seconds(hours: str | None, minutes: str | None, seconds: str | None = None) -> Decimal:
    return int(hours or 0) * 3600 + int(minutes or 0) * 60 + Decimal(seconds or 0)


def _nested(values: list[Any], kind: Any) -> Any:
    nulls = pa.array([value is None for value in values], pa.bool_())
    if types.is_struct(kind):
        names = {field.name for field in kind}
        _require(all(value is None or (type(value) is dict and value.keys() <= names) for value in values))
        members = [_array([(value or {}).get(field.name) for value in values], field.type) for field in kind]
        members = [_filled(member, field) for member, field in zip(members, kind)]
        return pa.StructArray.from_arrays(members, fields=list(kind), mask=nulls)
    if types.is_map(kind):  # an object, or a list of entries where a key repeats
        values = _each(
            lambda v: list(v.items()) if type(v) is dict else [[*dict.values(e)] for e in v], values
        )
    _require(all(value is None or type(value) is list for value in values))
    if types.is_fixed_size_list(kind):
        values = [[None] * kind.list_size if value is None else value for value in values]
        _require(set(map(len, values)) <= {kind.list_size})
    items = [item for value in values for item in value or ()]
    offsets = [0, *accumulate(len(value or ()) for value in values)]
    if types.is_map(kind):
        keys, held = (_array([item[at] for item in items], part) for at, part in _sides(kind))
        return pa.MapArray.from_arrays(offsets, keys, held, kind, mask=nulls)
    flat = _array(items, kind.value_type)
    if types.is_fixed_size_list(kind):
        return pa.FixedSizeListArray.from_arrays(flat, type=kind, mask=nulls)
    maker = pa.LargeListArray if types.is_large_list(kind) else pa.ListArray
    return maker.from_arrays(offsets, flat, kind, mask=nulls)


def _sides(kind: Any) -> "enumerate[Any]":
    return enumerate([kind.key_type, kind.item_type])


def _filled(member: Any, field: Any) -> Any:
    """Parquet wants a value in a required member even where the whole object is null."""
    if field.nullable or not member.null_count or member.null_count == len(member):
        return member
    return member.fill_null(member.drop_null()[0])
