"""Parquet, a part of a row group at a time."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any, BinaryIO
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from msgspec import Raw
from pyarrow import types

from gratum_cli.engine import Batch, Column, Context, Table
from gratum_cli.engine.batches.arrow.arrays import text_scalar
from gratum_cli.engine.batches.arrow.columns import JsonColumn, TextColumn
from gratum_cli.errors import Failure
from gratum_cli.formats.parquet.arrays import CYCLE_DAYS
from gratum_cli.formats.parquet.types import of_schema
from gratum_cli.formats.text import Note
from gratum_cli.locations.chunks import CHUNK_BYTES, as_file
from gratum_cli.values import MAX_ROW_BYTES, free_name, to_text
from gratum_cli.values.spellings.durations import iso_duration

_MOST_ROWS = 8192
_MOST_CATEGORIES = 10_000
_BATCH_BYTES = 2**22
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_DAY = 86_400 * 10**9
_NOT_FINITE = {"nan": None, "inf": "Infinity", "-inf": "-Infinity"}


def read(stream: BinaryIO, name: str, ctx: Context, options: None = None) -> Iterator[Batch]:
    done = 0
    with as_file(stream, name) as file:
        for part in _parts(file, name):
            if not done:
                _tell_types(part, ctx)
            columns = {}
            for field, array in zip(_distinct(part.schema.names), part.columns):
                try:
                    columns[field] = _column(array, partial(_note, ctx, field))
                except (pa.ArrowException, ValueError, OverflowError) as error:
                    raise Failure(f"{name}: the column {field} cannot be read ({error}).") from error
            yield Table(columns).numbered(range(done + 1, done + len(part) + 1), name)
            done += len(part)


def _tell_types(part: pa.RecordBatch, ctx: Context) -> None:
    told = of_schema(pa.schema(map(pa.Field.with_name, part.schema, _distinct(part.schema.names))))
    for (name, found), array in zip(told.items(), part.columns):
        if found.name == "json":  # it is read as its text, so that it can be written back to the letter
            told[name] = found._replace(name="text")
        elif types.is_dictionary(array.type):  # the first file gives the order
            first = ctx.reading.types.get(name)
            values = first.categories if first else array.dictionary[:_MOST_CATEGORIES].to_pylist()
            told[name] = found._replace(categories=tuple(values))
    ctx.reading.add_types(told)


def _parts(file: BinaryIO, name: str) -> Iterator[pa.RecordBatch]:
    try:
        parquet = pq.ParquetFile(
            file,
            buffer_size=CHUNK_BYTES,
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",  # as nanoseconds, the year 9999 would wrap around
            page_checksum_verification=True,
        )
        if not parquet.metadata.num_rows:
            yield pa.RecordBatch.from_pylist([], schema=parquet.schema_arrow)
        for index in range(parquet.num_row_groups):
            group, count = parquet.metadata.row_group(index), 0
            row_bytes = max(1, group.total_byte_size // max(1, group.num_rows))
            _check_size(row_bytes, name)
            size = max(1, min(_MOST_ROWS, _BATCH_BYTES // row_bytes))
            for part in parquet.iter_batches(size, [index], use_threads=False):
                if part.nbytes > MAX_ROW_BYTES:
                    _check_size(max(part.slice(at, 1).nbytes for at in range(len(part))), name)
                count += len(part)
                yield part
            if count != group.num_rows:
                raise ValueError(f"a row group has {count:,} of its {group.num_rows:,} rows")
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise Failure(f"{name} is cut off, corrupt or not Parquet ({cause}).") from error


def _check_size(row_bytes: int, name: str) -> None:
    if row_bytes > MAX_ROW_BYTES:
        raise Failure(f"{name} has a row of more than {MAX_ROW_BYTES >> 20} MiB, the limit.")


def _distinct(names: Sequence[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        taken[free_name(name, {*taken, *names}) if name in taken else name] = None
    return list(taken)


def _note(ctx: Context, field: str, text: str) -> None:
    ctx.note(f"{field}: {text}")


def _column(array: pa.Array, note: Note) -> Column:
    """The commonest types stay in Arrow, which writes JSON faster."""
    kind = array.type
    if types.is_integer(kind) or types.is_boolean(kind):
        return JsonColumn(lambda: pc.coalesce(array.cast(pa.string()), text_scalar("null")), len(array))
    if types.is_string(kind) or types.is_large_string(kind):
        array.validate(full=True)  # Parquet does not check that it is UTF-8
        return TextColumn(lambda: array.cast(pa.string()), len(array))
    return Column(_cells(array, note))


def _cells(array: pa.Array, note: Note) -> list[Any]:
    """An array of any type as JSON values."""
    kind = array.type
    if types.is_dictionary(kind):
        return _cells(array.dictionary_decode(), note)
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name == "arrow.uuid":
            return _each(lambda data: str(UUID(bytes=data)), array.storage)
        return _cells(array.storage, note)
    if types.is_nested(kind):
        return _nested(array, note)
    if types.is_floating(kind):
        return _floats(array, note)
    if types.is_decimal(kind):
        return _each(lambda text: Raw(f"{Decimal(text):f}" if "E" in text else text), array.cast(pa.string()))
    if types.is_duration(kind):
        return _each(lambda count: iso_duration(count * _NANOSECONDS[kind.unit]), array.view(pa.int64()))
    if types.is_temporal(kind):
        return _times(array, note)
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


def _times(array: pa.Array, note: Note) -> list[Any]:
    text = _iso(array)
    texts: list[Any] = text.to_pylist()
    if pc.starts_with(text, "<").true_count:  # Arrow's error text, for a value beyond its calendar
        counts = array.view(pa.int32() if array.type.bit_width == 32 else pa.int64()).to_pylist()
        texts = [
            _far_time(count, array.type, note) if text and text[0] == "<" else text
            for text, count in zip(texts, counts)
        ]
    return texts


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
        names = _distinct([field.name for field in kind])
        records = zip(*(_cells(child, note) for child in array.flatten()))
        present = array.is_valid().to_pylist()
        return [dict(zip(names, record)) if valid else None for valid, record in zip(present, records)]
    if types.is_map(kind):
        entries = array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
        return [None if pairs is None else _mapping(pairs) for pairs in _nested(entries, note)]
    items = iter(_cells(array.flatten(), note))
    return _each(lambda length: list(islice(items, length)), pc.list_value_length(array))


def _mapping(entries: list[dict[str, Any]]) -> Any:
    """An object, unless a repeated key would lose a value."""
    mapping = {to_text(key): value for key, value in map(dict.values, entries)}
    return mapping if len(mapping) == len(entries) else entries
