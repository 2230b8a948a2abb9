"""JSON as columns in Arrow, for the steps that hand all of their input to Arrow."""

import re
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import strings, text_scalar
from gratum_cli.engine.batches.arrow.columns import ArrowColumn, JsonColumn, TextColumn, as_json_array
from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import Column, record_type

_TYPES = {str: pa.string(), int: pa.int64(), bool: pa.bool_(), float: pa.float64()}
_has_minus_zero = re.compile(rb"-0[,}\s]").search


def in_arrow(column: Column) -> Column:
    """Every value keeps its spelling. What is absent becomes null."""
    if isinstance(column, ArrowColumn) and column.size:
        return column
    array = as_json_array(column) if column.cells else strings([])
    return JsonColumn(lambda: array, len(array))


def distinct(column: Column) -> Column:
    """Each cell of a column in Arrow, once."""
    if isinstance(column, TextColumn):
        return Column(column.array.unique().to_pylist())
    array = as_json_array(column).unique()
    return JsonColumn(lambda: array, len(array))


def has_only(batch: Batch, names: tuple[str, ...]) -> bool:
    """True only if no row has another field."""
    if batch.has_header:
        return set(batch.names()).issubset(names)
    if record := record_type(names, closed=True):
        with suppress(msgspec.ValidationError):
            deque(map(msgspec.json.Decoder(record).decode, batch.lines()), maxlen=0)
            return True
    return False


def parsed(lines: Batch, kinds: Mapping[str, type | None]) -> dict[str, Column] | None:
    """By Arrow's parser, in a third of the time. None if a row has another field, or another kind of value.

    A field whose kind is None may hold anything. What is absent becomes null.
    """
    from pyarrow import json

    typed = {name: _TYPES[kind] for name, kind in kinds.items() if kind}
    is_closed = len(typed) == len(kinds)
    if not (typed and (is_closed or has_only(lines, tuple(kinds)))):
        return None
    text = pa.allocate_buffer(len(lines.json()))  # Arrow's own, which its threads can free as Python exits
    memoryview(text).cast("B")[:] = lines.json()
    try:
        table = json.read_json(
            pa.BufferReader(text),
            json.ReadOptions(use_threads=False, block_size=text.size + 1),
            json.ParseOptions(pa.schema(typed), unexpected_field_behavior="error" if is_closed else "ignore"),
        )
    except pa.ArrowException:
        return None
    arrays = {name: table[name].chunk(0) for name in typed if _keeps_spelling(table[name], lines)}
    lines.load(kinds.keys() - arrays.keys())
    return {name: _column(arrays[name]) if name in arrays else in_arrow(lines.named(name)) for name in kinds}


def _keeps_spelling(array: Any, lines: Batch) -> bool:
    if array.type == pa.int64():
        return not (array.cast(pa.bool_()).chunk(0).false_count and _has_minus_zero(lines.json()))
    return bool(array.type != pa.float64())


def _column(array: Any) -> Column:
    if array.type == pa.string():
        return TextColumn(lambda: array, len(array))
    return JsonColumn(partial(as_json, array), len(array))


def as_json(array: Any) -> Any:
    """The JSON of each integer or boolean."""
    return pc.coalesce(array.cast(pa.string()), text_scalar("null"))
