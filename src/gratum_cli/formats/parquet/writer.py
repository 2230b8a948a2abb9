"""Parquet, with a type for each column that holds every one of its values exactly."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from gratum_cli.engine import Batch
from gratum_cli.engine.profiling import Profiler
from gratum_cli.engine.spool import spooled
from gratum_cli.errors import Failure
from gratum_cli.formats.flat import Block, Header
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.values import decode, decode_plain, show, to_text
from gratum_cli.values.column_types import NUMBER_KINDS, ColumnType

_GROUP_BYTES = 2**23


def write(batches: Iterable[Batch], stream: BinaryIO, layout: WriteOptions, note: Note) -> None:
    header = Header(layout.columns)
    profiler = Profiler()

    def study(block: Block) -> tuple[int, list[bytes]]:
        profiler.see(block.columns)
        return len(block.numbers), [column.json for column in block.columns.values()]

    with spooled(study(block) for block in header.blocks(batches)) as parts:
        if not header.names and next(parts, None):
            raise Failure("the rows have no fields, and Parquet holds no rows without a column.")
        schema = pa.schema([(name, _arrow_type(profiler.types[name])) for name in header.names])
        for name, kind in zip(schema.names, schema.types):
            if kind == pa.string() and profiler.types[name].is_changed_as_text:
                note(f"wrote {show(name)} as text, because no other type holds all its values")
        with pq.ParquetWriter(pa.PythonFile(stream, "w"), schema) as writer:
            for group in _row_groups(parts, schema):
                writer.write_table(pa.Table.from_batches(group, schema))


def _arrow_type(column: ColumnType) -> Any:
    numbers = column.precision
    if column.kind == "boolean":
        return pa.bool_()
    if column.kind not in NUMBER_KINDS:
        return pa.string()
    if column.kind == "integer" and numbers.fits_int64:
        return pa.int64()
    is_money = numbers.has_last_zero and numbers.places > 1 and not numbers.places_vary  # 12.50
    if numbers.fits_double and not (is_money and numbers.digits <= 18):
        return pa.float64()
    if numbers.digits > 38:
        return pa.string()
    return pa.decimal128(18 if numbers.digits <= 18 else 38, numbers.places)


def _row_groups(parts: Iterator[tuple[int, list[bytes]]], schema: Any) -> Iterator[list[Any]]:
    group, size = [], 0
    for rows, columns in parts:
        arrays = list(map(_array, columns, schema.types))
        arrays += [pa.nulls(rows, kind) for kind in schema.types[len(arrays) :]]
        group.append(pa.record_batch(arrays, schema=schema))
        size += group[-1].nbytes
        if size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _array(json: bytes, kind: Any) -> Any:
    if pa.types.is_decimal(kind):
        cells = json[1:-1].decode().split(",")
        return pa.array([None if cell == "null" else Decimal(cell) for cell in cells], kind)
    if kind != pa.string():
        return pa.array(decode_plain(json), kind)
    values = decode(json)
    if not set(map(type, values)) <= {str, type(None)}:
        values = [None if value is None else to_text(value) for value in values]
    return pa.array(values, kind)
