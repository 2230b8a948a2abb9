"""Parquet, a part of a row group at a time."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import pyarrow as pa
from pyarrow import types

from gratum_cli.engine import Batch, Context, Table
from gratum_cli.formats.parquet.cells import distinct_names
from gratum_cli.formats.parquet.columns import Stored
from gratum_cli.formats.parquet.row_groups import Part, RowGroups
from gratum_cli.formats.parquet.types import of_schema
from gratum_cli.locations.chunks import as_seekable

_MOST_CATEGORIES = 10_000


def read(stream: BinaryIO, name: str, ctx: Context, options: None = None) -> Iterator[Batch]:
    file, done = RowGroups(as_seekable(stream, name), name), 0
    try:
        for part in _parts(file):
            if not done:
                _tell_types(file, part, ctx)
            yield _table(file, part, ctx).numbered(range(done + 1, done + part.size + 1), name)
            done += part.size
    finally:
        if not file.is_lazy:
            file.close()


def _parts(file: RowGroups) -> Iterator[Part]:
    if not any(group.num_rows for group in file.groups):
        yield Part(0, [partial(pa.nulls, 0, kind) for kind in file.schema.types])
    for index in range(len(file.groups)):
        yield from file.parts(index)


def _table(file: RowGroups, part: Part, ctx: Context) -> Table:
    columns = {
        field: Stored(read, part.size, f"{file.name}: the column {field}", partial(_note, ctx, field)).column(
            kind
        )
        for field, kind, read in zip(distinct_names(file.schema.names), file.schema.types, part.arrays)
    }
    return Table(columns, range(1, part.size + 1))


def _tell_types(file: RowGroups, part: Part, ctx: Context) -> None:
    told = of_schema(pa.schema(map(pa.Field.with_name, file.schema, distinct_names(file.schema.names))))
    for (name, found), kind, read in zip(told.items(), file.schema.types, part.arrays):
        if found.name == "json":  # it is read as its text, so that it can be written back to the letter
            told[name] = found._replace(name="text")
        elif types.is_dictionary(kind):  # the first file gives the order
            first = ctx.reading.types.get(name)
            values = first.categories if first else read().dictionary[:_MOST_CATEGORIES].to_pylist()
            told[name] = found._replace(categories=tuple(values))
    ctx.reading.add_types(told)


def _note(ctx: Context, field: str, text: str) -> None:
    ctx.note(f"{field}: {text}")
