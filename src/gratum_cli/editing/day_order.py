"""Whether a column has the day or the month first, from the first value that proves it."""

from collections.abc import Sequence

from gratum_cli.engine.batches import Batch, Lines
from gratum_cli.engine.context import Context
from gratum_cli.engine.step import Batches
from gratum_cli.values.json_values import show
from gratum_cli.values.spellings.dates import orders_of

EVIDENCE_ROWS = 10_000


def once_decided(
    batches: Batches, ctx: Context, fields: Sequence[str], day_first: dict[str, bool], held: list[Batch]
) -> Batches:
    """Fill in `day_first` for each field, and hold rows back only while one of their values is in doubt.

    Like a step that works row by row, it gives a batch for each that it takes, if only an empty one.
    """
    doubted: set[str] = set()
    unseen = EVIDENCE_ROWS
    for batch in batches:
        for field in fields if unseen else ():
            if field not in day_first and _leaves_doubt(batch, ctx, field, unseen, day_first):
                doubted.add(field)
        unseen = max(0, unseen - len(batch))
        held.append(batch)
        if unseen and not doubted <= day_first.keys():
            yield batch.take([])
        else:
            yield _release(held)
    if held:
        yield _release(held)


def _release(held: list[Batch]) -> Batch:
    batches = held.copy()
    held.clear()
    return batches[0] if len(batches) == 1 else Lines.concatenated(batches)


def _leaves_doubt(batch: Batch, ctx: Context, field: str, rows: int, day_first: dict[str, bool]) -> bool:
    doubt = False
    for number, value in zip(batch.numbers, batch.column(field).values[:rows]):
        orders = orders_of(value.strip()) if type(value) is str else set()
        if len(orders) == 1:
            [day_first[field]] = orders
            first = "day" if day_first[field] else "month"
            ctx.note(f"{field} has the {first} first, as row {number} shows: {show(value)}")
            return False
        doubt = doubt or bool(orders)
    return doubt
