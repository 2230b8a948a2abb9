"""Parquet, with a type for each column that holds every one of its values exactly."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from gratum_cli.engine import Batch, Column, Table
from gratum_cli.engine.batches.column import MIN_ARROW_ROWS, Unpacked
from gratum_cli.engine.spool import spooled
from gratum_cli.errors import Failure
from gratum_cli.formats.parquet.arrays import strict_array
from gratum_cli.formats.parquet.survey import Survey
from gratum_cli.formats.tables.flat import Block
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.values.data_types import DataType, Types

_GROUP_BYTES = 2**23
_DICTIONARY_BYTES = 2**17  # in a row group of that size, a larger one costs both time and room


class _Part(NamedTuple):
    """Some rows, while they wait for the schema."""

    numbers: Sequence[int]
    json: dict[str, bytes]
    in_arrow: Table  # the other columns
    arrays: dict[str, Any]  # those that have been given their likely type

    @classmethod
    def of(cls, block: Block, arrays: dict[str, Any]) -> "_Part":
        size = len(block.numbers)
        kept = {name: c for name, c in block.columns.items() if c.in_arrow and size >= MIN_ARROW_ROWS}
        json = {name: column.json for name, column in block.columns.items() if name not in kept}
        return cls(block.numbers, json, Table(kept, range(size if kept else 0)), arrays)

    def column(self, name: str) -> Column | None:
        if name in self.json:
            return Unpacked(self.json[name], b"\1" * len(self.numbers))
        return self.in_arrow.named(name) if name in self.in_arrow.names() else None


def write(batches: Iterable[Batch], stream: BinaryIO, layout: WriteOptions, note: Note) -> None:
    survey = Survey(layout)
    waiting = (_Part.of(block, arrays) for block, arrays in survey.blocks(batches))
    with spooled(waiting) as parts:
        schema = survey.schema(note)
        if not schema.names and next(parts, None):
            raise Failure("the rows have no fields, and Parquet holds no rows without a column.")
        has_categories = any(map(pa.types.is_dictionary, schema.types))  # whose order is in the dictionary
        limit = None if has_categories else _DICTIONARY_BYTES
        with pq.ParquetWriter(pa.PythonFile(stream, "w"), schema, dictionary_pagesize_limit=limit) as writer:
            for group in _row_groups(parts, schema, layout.types):
                writer.write_table(pa.Table.from_batches(group, schema))
                group.clear()  # before the next is made


def _row_groups(parts: Iterator[_Part], schema: Any, declared: Types) -> Iterator[list[Any]]:
    group, size = [], 0
    for part in parts:
        group.append(
            pa.record_batch(
                [_array(part, field, declared.get(field.name)) for field in schema], schema=schema
            )
        )
        size += group[-1].nbytes
        if size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _array(part: _Part, field: Any, declared: DataType | None) -> Any:
    name, kind = field.name, field.type
    if (column := part.column(name)) is None:
        return pa.nulls(len(part.numbers), kind)
    if name in part.arrays and part.arrays[name].type == kind:
        return part.arrays[name]
    return strict_array(column, name, kind, part.numbers, declared)
