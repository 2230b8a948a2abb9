"""A row for each part of a field."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, repeat
from typing import Any

import msgspec

from gratum_cli.engine.batches import splicing
from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import Column
from gratum_cli.engine.batches.lines import Lines
from gratum_cli.engine.batches.selection import Deferred
from gratum_cli.values import encode

_NO_ELEMENTS = (msgspec.Raw(b"null"),)
_decode_lists = msgspec.json.Decoder(list[tuple[msgspec.Raw, ...] | None]).decode
_decode_list = msgspec.json.Decoder(tuple[msgspec.Raw, ...]).decode


def elements(column: Column) -> list[Sequence[Any]] | None:
    """The cells in each list, or one null if it has none. None unless all values are lists or nulls."""
    try:
        return [cells or _NO_ELEMENTS for cells in _decode_lists(column.json)]
    except msgspec.ValidationError:
        return None


def elements_of(cell: Any) -> Sequence[Any]:
    """The same for the cell of one list."""
    return _decode_list(encode(cell)) or _NO_ELEMENTS


def exploded(batch: Batch, field: str, parts: list[Sequence[Any]], as_cells: bool = False) -> Batch:
    """Each row once for each of its parts, with that in the field's place. `as_cells`: all are JSON."""
    counts = list(map(len, parts))
    if as_cells and not batch.has_header and (lines := splicing.repeated(batch, field, parts)):
        return Lines(lines, Deferred(sum(counts), partial(_repeated, batch.numbers, counts)), batch.origin)
    rows = batch.take(_repeated(range(len(batch)), counts))
    return rows.set({field: list(chain.from_iterable(parts))}, create=False)


def _repeated(numbers: Sequence[int], counts: list[int]) -> list[int]:
    return list(chain.from_iterable(map(repeat, numbers, counts)))
