"""Declared types, for formats that store none: each value must fit as it would in Parquet."""

from collections.abc import Iterable, Iterator

from gratum_cli.engine import Batch
from gratum_cli.engine.profiling import Profiler
from gratum_cli.values.data_types import TEXT, DataType, Types


def fitting(batches: Iterable[Batch], types: Types) -> Iterator[Batch]:
    """The same rows, or a failure that names the first one that does not fit."""
    checked = {field: kind for field, kind in types.items() if kind != TEXT}
    for batch in batches:
        if batch and checked:
            _check(batch, checked)
        yield batch


def _check(batch: Batch, types: Types) -> None:
    from gratum_cli.formats.parquet.arrays import strict_array
    from gratum_cli.formats.parquet.types import to_arrow

    batch.load(types)
    for field, kind in types.items():
        profiler, column = Profiler(depth=2), batch.column(field)
        profiler.see({field: column})
        strict_array(column, field, to_arrow(kind, profiler.types[field]), batch.numbers, kind)


def is_same(declared: DataType, found: DataType) -> bool:
    """What the declaration leaves open, such as the places of a plain decimal, may be anything."""
    if declared.element and found.element:
        return is_same(declared.element, found.element)
    if declared.name in ("text", "time", "timestamp", "timestamptz") or declared.size is None:
        return declared.name == found.name
    return declared[:3] == found[:3]
