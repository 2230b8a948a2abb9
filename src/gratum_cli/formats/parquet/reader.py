"""Parquet, a part of a row group at a time."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import pyarrow as pa
from pyarrow import types

from gratum_cli.engine import Batch, Context
from gratum_cli.formats.parquet.cells import distinct_names
from gratum_cli.formats.parquet.columns import table, tables
from gratum_cli.formats.parquet.row_groups import Part, RowGroups
from gratum_cli.formats.parquet.types import of_schema
from gratum_cli.locations.chunks import as_seekable

_MOST_CATEGORIES = 10_000
_MANY_ROWS = 2**19  # from here on workers pay for their start


def read(stream: BinaryIO, name: str, ctx: Context, options: None = None) -> Iterator[Batch]:
    file, done = RowGroups(as_seekable(stream, name), name), 0
    try:
        for batch in _batches(file, stream, ctx):
            yield batch.numbered(range(done + 1, done + len(batch) + 1), name)
            done += len(batch)
    finally:
        if not file.is_lazy:
            file.close()


def _batches(file: RowGroups, stream: BinaryIO, ctx: Context) -> Iterator[Batch]:
    filled = [index for index, group in enumerate(file.groups) if group.num_rows]
    empty = Part(0, [partial(pa.nulls, 0, kind) for kind in file.schema.types])
    for at, part in enumerate(file.parts(filled[0]) if filled else [empty]):
        if not at:
            _tell_types(file, part, ctx)
        yield table(file, part, ctx)
    rest = filled[1:]
    if ctx.reading.passes_through and sum(file.groups[index].num_rows for index in rest) >= _MANY_ROWS:
        from gratum_cli.formats.parquet.sharing import shared_tables

        yield from shared_tables(file, rest, stream, ctx)
    else:
        yield from tables(file, rest, ctx)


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
