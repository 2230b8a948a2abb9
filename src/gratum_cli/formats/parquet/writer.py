"""Parquet, with a type for each column that holds every one of its values exactly."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from gratum_cli.engine import Batch, Column
from gratum_cli.engine.spool import spooled
from gratum_cli.errors import Failure
from gratum_cli.formats.flat import Block, Header, texts
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.values import Number, decode, decode_plain, show, to_text
from gratum_cli.values.digits import fits_double

_GROUP_BYTES = 2**23
_AS_ZEROS = bytes.maketrans(b"123456789E", b"000000000e")


def write(batches: Iterable[Batch], stream: BinaryIO, layout: WriteOptions, note: Note) -> None:
    header = Header(layout.columns)
    profiles: defaultdict[str, _Profile] = defaultdict(_Profile)

    def study(block: Block) -> tuple[int, list[bytes]]:
        for name, column in block.columns.items():
            profiles[name].see(column)
        return len(block.numbers), [column.json for column in block.columns.values()]

    with spooled(study(block) for block in header.blocks(batches)) as parts:
        if not header.names and next(parts, None):
            raise Failure("the rows have no fields, and Parquet holds no rows without a column.")
        schema = pa.schema([(name, profiles[name].type()) for name in header.names])
        for name, kind in zip(schema.names, schema.types):
            if kind == pa.string() and not profiles[name].kinds.isdisjoint((int, float, bool)):
                note(f"wrote {show(name)} as text, because no other type holds all its values")
        with pq.ParquetWriter(pa.PythonFile(stream, "w"), schema) as writer:
            for group in _row_groups(parts, schema):
                writer.write_table(pa.Table.from_batches(group, schema))


class _Profile:
    """What the values of a column have been like."""

    def __init__(self) -> None:
        self.kinds: set[type] = set()
        self.whole_digits = 1
        self.scales: set[int] = set()  # how many digits came after the point
        self.fits_int64 = self.fits_double = True
        self.has_last_zero = False

    def see(self, column: Column) -> None:
        self.kinds |= {float if kind is Number else kind for kind in column.kinds - {type(None)}}
        if self.kinds <= {int, float}:
            self._see_numbers(column)

    def _see_numbers(self, column: Column) -> None:
        shapes = set(column.json[1:-1].translate(_AS_ZEROS, b"-").split(b",")) - {b"null"}
        if any(len(shape) > 15 or b"e" in shape for shape in shapes):
            numbers = set(texts(column)) - {""}
            self.fits_double = self.fits_double and all(map(fits_double, numbers))
            if self.kinds == {int}:
                self.fits_int64 &= all(-(2**63) <= value < 2**63 for value in filter(None, column.values))
            for number in map(Decimal, (number for number in numbers if "e" in number.lower())):
                self._see_digits(number.adjusted() + 1, max(0, -int(number.as_tuple().exponent)))
        for whole, _, fraction in (shape.partition(b".") for shape in shapes if b"e" not in shape):
            self._see_digits(len(whole), len(fraction))
        self.has_last_zero |= b"0," in column.json or column.json.endswith(b"0]")

    def _see_digits(self, whole: int, scale: int) -> None:
        self.whole_digits = max(self.whole_digits, whole)
        self.scales.add(scale)

    def type(self) -> Any:
        if self.kinds == {bool}:
            return pa.bool_()
        if not self.kinds or not self.kinds <= {int, float}:
            return pa.string()
        if self.kinds == {int} and self.fits_int64:
            return pa.int64()
        scale = max(self.scales)
        digits = self.whole_digits + scale
        is_money = self.scales == {scale} and scale > 1 and self.has_last_zero and digits <= 18  # 12.50
        if self.fits_double and not is_money:
            return pa.float64()
        return pa.decimal128(18 if digits <= 18 else 38, scale) if digits <= 38 else pa.string()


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
