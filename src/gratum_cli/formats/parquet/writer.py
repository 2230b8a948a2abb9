"""Parquet, with a type for each column that holds every one of its values exactly."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from gratum_cli.engine import Batch
from gratum_cli.engine.batches.column import Unpacked
from gratum_cli.engine.spool import spooled
from gratum_cli.errors import Failure
from gratum_cli.formats.parquet.arrays import strict_array
from gratum_cli.formats.parquet.survey import Survey
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.values.data_types import DataType, Types

_GROUP_BYTES = 2**23


class _Part(NamedTuple):
    """Some rows, while they wait for the schema."""

    numbers: Sequence[int]
    json: dict[str, bytes]
    arrays: dict[str, Any]


def write(batches: Iterable[Batch], stream: BinaryIO, layout: WriteOptions, note: Note) -> None:
    survey = Survey(layout)
    waiting = (
        _Part(block.numbers, {name: column.json for name, column in block.columns.items()}, arrays)
        for block, arrays in survey.blocks(batches)
    )
    with spooled(waiting) as parts:
        schema = survey.schema(note)
        if not schema.names and next(parts, None):
            raise Failure("the rows have no fields, and Parquet holds no rows without a column.")
        with pq.ParquetWriter(pa.PythonFile(stream, "w"), schema) as writer:
            for group in _row_groups(parts, schema, layout.types):
                writer.write_table(pa.Table.from_batches(group, schema))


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
    if name not in part.json:
        return pa.nulls(len(part.numbers), kind)
    if name in part.arrays and part.arrays[name].type == kind:
        return part.arrays[name]
    column = Unpacked(part.json[name], b"\1" * len(part.numbers))
    return strict_array(column, name, kind, part.numbers, declared)
