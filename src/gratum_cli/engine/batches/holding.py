"""Chooses the form in which rows and ranks are held, and sorts either."""

from collections.abc import Sequence

from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import MIN_ARROW_ROWS, Column, mostly_in_arrow
from gratum_cli.engine.batches.comparing import ranks
from gratum_cli.engine.batches.held import Held, Packed, as_batch
from gratum_cli.values.order import arrange

_CELLS_AT_ONCE = 100_000


def held_rows(batch: Batch) -> Held:
    if not (batch.has_header and mostly_in_arrow(batch.columns(), len(batch))):
        return batch.lines()
    from gratum_cli.engine.batches.arrow.packed import PackedRows

    return PackedRows.of(batch.columns()) or batch.lines()


def packed_fields(rows: Held, fields: Sequence[str]) -> Held | None:
    """These fields of the rows, and a last row of nulls. None if they cannot be packed."""
    from gratum_cli.engine.batches.arrow.packed import PackedRows

    count, parts = 1 + _CELLS_AT_ONCE // len(fields), []
    for start in range(0, len(rows), count):
        batch = as_batch(rows[start : start + count])
        batch.load(fields)
        if not (part := PackedRows.of({field: batch.named(field) for field in fields})):
            return None
        parts.append(part)
    return parts[0].stack([*parts, parts[0].nulls()]) if parts else None


def held_ranks(column: Column) -> Held:
    if not column.in_arrow or len(column.present) < MIN_ARROW_ROWS:
        return ranks(column)
    from gratum_cli.engine.batches.arrow.packed import PackedRanks

    return PackedRanks.of(column) or ranks(column)


def arranged(columns: Sequence[Held], descending: Sequence[bool]) -> Sequence[int]:
    """The indexes of rows in stable order, given their ranks and a direction for each key."""
    if not all(isinstance(column, Packed) for column in columns):
        return arrange([column if type(column) is list else list(column) for column in columns], descending)
    from gratum_cli.engine.batches.arrow.packed import arrange_packed

    return arrange_packed(columns, descending)
