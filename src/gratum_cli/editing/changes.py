"""Changing each value of some fields, or each row, by itself."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from operator import is_, not_
from typing import Any

from gratum_cli.engine import (
    ABSENT,
    INVALID_FORMAT,
    MISSING_DATA,
    Batch,
    Column,
    Context,
    PureMap,
    Rejection,
    Rejections,
    Step,
)
from gratum_cli.errors import Failure
from gratum_cli.values import Row, parse_fields, show
from gratum_cli.values import fields as paths
from gratum_cli.values.spellings import Unconvertible

# A column's new cells, with an `Unconvertible` for each value that has none. None if nothing changes.
Change = Callable[[Column], list[Any] | None]
TEXT_OR_NULL = frozenset({str, type(None)})


def changing(fields: str, change: Change, fills: bool = False) -> Step:
    changes = dict.fromkeys(parse_fields(fields), change)
    return PureMap(
        lambda batch, ctx: apply_changes(batch, ctx, changes, fills),
        needs=list(changes),
        skips_absent=not fills,
    )


def apply_changes(batch: Batch, ctx: Context, changes: Mapping[str, Change], fills: bool = False) -> Batch:
    """Rows with an unconvertible value are rejected. Rows that lack a field gain it only with `fills`."""
    changed: dict[str, list[Any]] = {}
    lacks = False
    faults: Rejections = {}
    received = batch
    for field, change in changes.items():
        if paths.into_lists(field) and batch.nests([field]):
            batch = _changed_in_place(batch, field, change, fills, faults)
            continue
        column = batch.column(field)
        cells = change(column)
        if fills and 0 in column.present and _has_room(batch, field, column.present):
            cells, lacks = cells or column.cells, True
        elif cells is None:
            continue
        changed[field] = cells
        if Unconvertible in set(map(type, cells)):
            for index in [index for index, cell in enumerate(cells) if type(cell) is Unconvertible]:
                faults.setdefault(index, _fault(field, column.exact[index], cells[index]))
                cells[index] = None
    ctx.reject(received, dict(sorted(faults.items())))
    return (_filled(batch, changed) if lacks else batch.set(changed, create=False)).without(faults)


def _fault(field: str, value: Any, why: Unconvertible) -> Rejection:
    return Rejection(INVALID_FORMAT, f"{field} is {show(value)}, which {why}")


def _changed_in_place(batch: Batch, field: str, change: Change, fills: bool, faults: Rejections) -> Batch:
    """For a path into lists, which may lead to several values in a row."""

    def places_in(rows: list[Row]) -> list[paths.Place]:
        if not fills:
            return paths.places(rows, field)
        found = (place for row in rows for place in paths.targets(row, field))
        return [(holder, key) for holder, key in found if type(key) is int or key in holder or "." not in key]

    rows = batch.rows(movable=True)
    found = places_in(rows)
    column = Column([holder[key] if type(key) is int else holder.get(key, ABSENT) for holder, key in found])
    if not found or (cells := change(column) or (column.cells if fills else None)) is None:
        return batch
    if Unconvertible in set(map(type, cells)):
        owners = {id(holder): index for index, row in enumerate(rows) for holder, _ in places_in([row])}
        for at, (holder, _) in enumerate(found):
            if type(cells[at]) is Unconvertible:
                faults.setdefault(owners[id(holder)], _fault(field, column.exact[at], cells[at]))
                cells[at] = None
    for (holder, key), cell in zip(found, cells):
        holder[key] = cell
    return batch.with_rows(rows)


def without_room(batch: Batch, fields: Iterable[str]) -> Rejections:
    """The rows in which one of these would go into an element that the list lacks."""
    indexed = [field for field in fields if paths.into_lists(field) and not paths.spreads(field)]
    indexed = [field for field in indexed if 0 in batch.column(field).present]
    return {
        index: Rejection(MISSING_DATA, f"{field} has no place: that element is missing or no object")
        for index, row in enumerate(batch.rows(movable=True) if batch.nests(indexed) else ())
        for field in indexed
        if not paths.targets(row, field)
    }


def _has_room(batch: Batch, field: str, present: bytes) -> bool:
    """Whether some row that lacks the field has an object for it to go into."""
    parent = field.rpartition(".")[0]
    return not parent or dict in batch.keep(map(not_, present)).column(parent).kinds


def _filled(batch: Batch, columns: Mapping[str, list[Any]]) -> Batch:
    """Like `set`, but a row with no object `user` does not gain a field named `user.id`."""
    if not any("." in field for field in columns):
        return batch.set(columns)
    rows = batch.rows()
    for field, cells in columns.items():
        parent = field.rpartition(".")[0]
        for row, cell in zip(rows, cells):
            if not parent or paths.locate(row, field) or type(paths.get(row, parent)) is dict:
                paths.put(row, field, cell)
    return batch.with_rows(rows)


def each_value(column: Column, change: Callable[[Any], Any]) -> list[Any] | None:
    """A `Change` from a function of one value, which may raise `Unconvertible`. It never sees null."""
    values = column.exact
    if column.kinds <= TEXT_OR_NULL:
        results = once_each(values, partial(attempt, change))
        return None if results == values else results
    results = attempt(change, values)
    return None if all(map(is_, results, values)) else results


def once_each(texts: list[Any], convert: Callable[[list[Any]], list[Any]]) -> list[Any]:
    """`convert(texts)`, with the work done once for texts that repeat."""
    distinct = list(set(texts))
    if len(distinct) > len(texts) / 2:
        return convert(texts)
    return list(map(dict(zip(distinct, convert(distinct))).get, texts))


def attempt(change: Callable[[Any], Any], values: Sequence[Any]) -> list[Any]:
    """Each value changed, or why it is unconvertible. Nulls and what is unconvertible already stay."""
    results = []
    for value in values:
        try:
            results.append(value if value is None or type(value) is Unconvertible else change(value))
        except Unconvertible as error:
            results.append(Unconvertible(*error.args))  # without the traceback, which holds on to the batch
    return results


def with_defaults(column: Column, defaults: Iterable[Any]) -> Column:
    """Each blank takes the cell that `defaults` has for its row."""
    return Column(
        [
            default if value is None or value == "" else cell
            for value, cell, default in zip(column.values, column.cells, defaults)
        ]
    )


def reshaped(batch: Batch, rows: list[Row], reshape: Callable[[Row], Row]) -> Batch:
    """The batch with what `reshape` makes of these rows of it. A failure names its row."""
    made: list[Row] = []
    try:
        for row in rows:
            made.append(reshape(row))
    except Failure as failure:
        raise type(failure)(f"row {batch.numbers[len(made)]}: {failure}") from failure
    return batch.with_rows(made)
