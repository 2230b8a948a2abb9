"""Arrow arrays of any type as JSON values."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Raw
from pyarrow import types

from gratum_cli.engine.batches.arrow.arrays import strings, text_scalar
from gratum_cli.formats.parquet.arrays import CYCLE_DAYS
from gratum_cli.formats.text import Note
from gratum_cli.values import free_name, to_text
from gratum_cli.values.spellings.durations import iso_duration

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_DAY = 86_400 * 10**9
_NOT_FINITE = {"nan": None, "inf": "Infinity", "-inf": "-Infinity"}


def distinct_names(names: Sequence[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        taken[free_name(name, {*taken, *names}) if name in taken else name] = None
    return list(taken)


def cells(array: pa.Array, note: Note) -> list[Any]:
    kind = array.type
    if types.is_dictionary(kind):
        return cells(array.dictionary_decode(), note)
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name == "arrow.uuid":
            return _each(lambda data: str(UUID(bytes=data)), array.storage)
        return cells(array.storage, note)
    if types.is_nested(kind):
        return _nested(array, note)
    if types.is_floating(kind):
        return _floats(array, note)
    if types.is_decimal(kind):
        return _each(lambda text: Raw(f"{Decimal(text):f}" if "E" in text else text), array.cast(pa.string()))
    if types.is_duration(kind):
        return _each(lambda count: iso_duration(count * _NANOSECONDS[kind.unit]), array.view(pa.int64()))
    if types.is_temporal(kind):
        return list(times(array, note).to_pylist())
    if "binary" in str(kind):
        return _each(lambda data: b64encode(data).decode(), array)
    return list(array.to_pylist())


def _each(convert: Callable[[Any], Any], array: pa.Array) -> list[Any]:
    return [None if value is None else convert(value) for value in array.to_pylist()]


def _floats(array: pa.Array, note: Note) -> list[Any]:
    if array.type != pa.float64():  # by way of its shortest digits, so that 0.1 stays 0.1
        array = array.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    if pc.all(pc.is_finite(array), min_count=0).as_py():
        return list(array.to_pylist())
    note('JSON has no NaN or infinity, so NaN is null and an infinity the text "Infinity" or "-Infinity"')
    return _each(lambda number: _NOT_FINITE.get(repr(number), number), array)


def times(array: pa.Array, note: Note) -> pa.Array:
    """As ISO text."""
    text = _iso(array)
    if not pc.starts_with(text, "<").true_count:  # Arrow's error text, for a value beyond its calendar
        return text
    counts = array.view(pa.int32() if array.type.bit_width == 32 else pa.int64()).to_pylist()
    return strings(
        [
            _far_time(count, array.type, note) if text and text[0] == "<" else text
            for text, count in zip(text.to_pylist(), counts)
        ]
    )


def _far_time(count: int, kind: pa.DataType, note: Note) -> str:
    if abs(count) >= 2 ** (kind.bit_width - 1) - 1:  # how databases store infinity
        note('a date or time that is infinite is the text "Infinity" or "-Infinity"')
        return "Infinity" if count > 0 else "-Infinity"
    if types.is_date(kind):
        return _far_day(count)
    nanoseconds = count * _NANOSECONDS[kind.unit]
    if types.is_time(kind):
        if nanoseconds != _DAY:
            raise ValueError(f"{count} {kind.unit} is no time of day")
        return "24:00:00"
    days, rest = divmod(nanoseconds, _DAY)
    same_time = _iso(pa.array([rest // _NANOSECONDS[kind.unit]], kind))[0].as_py()
    return f"{_far_day(days)}T{same_time.partition('T')[2]}"


def _far_day(days: int) -> str:
    cycles, rest = divmod(days, CYCLE_DAYS)
    day = date(1970, 1, 1) + timedelta(rest)
    return f"{day.year + 400 * cycles}-{day:%m-%d}"


def _iso(array: pa.Array) -> pa.Array:
    """Parquet keeps a time that has a zone as UTC."""
    kind = array.type
    if types.is_date(kind):
        return array.cast(pa.string())
    if types.is_timestamp(kind):
        array = pc.replace_substring(array.view(pa.timestamp(kind.unit)).cast(pa.string()), " ", "T")
    text = pc.replace_substring_regex(array.cast(pa.string()), r"\.0+$", "")
    return (
        pc.binary_join_element_wise(text, text_scalar("+00:00"), text_scalar(""))
        if getattr(kind, "tz", None)
        else text
    )


def _nested(array: pa.Array, note: Note) -> list[Any]:
    kind = array.type
    if types.is_struct(kind):
        names = distinct_names([field.name for field in kind])
        records = zip(*(cells(child, note) for child in array.flatten()))
        present = array.is_valid().to_pylist()
        return [dict(zip(names, record)) if valid else None for valid, record in zip(present, records)]
    if types.is_map(kind):
        entries = array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
        return [None if pairs is None else _mapping(pairs) for pairs in _nested(entries, note)]
    items = iter(cells(array.flatten(), note))
    return _each(lambda length: list(islice(items, length)), pc.list_value_length(array))


def _mapping(entries: list[dict[str, Any]]) -> Any:
    """An object, unless a repeated key would lose a value."""
    mapping = {to_text(key): value for key, value in map(dict.values, entries)}
    return mapping if len(mapping) == len(entries) else entries
