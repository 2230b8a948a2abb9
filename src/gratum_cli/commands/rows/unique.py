from itertools import repeat
from typing import Annotated, Any

import msgspec
from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.engine import DUPLICATE, Batch, Context, Scan, Step, column_keys, row_keys
from gratum_cli.engine.batches.sparse import gapless_columns, is_sparse
from gratum_cli.values import encode, parse_fields


@command(
    example="gratum csv orders.csv | gratum unique customer_id",
    holds="each different key",
    known_as=["uniq", "dedup", "distinct"],
)
def unique(
    keys: Annotated[
        str | None,
        Argument(metavar="[FIELDS]", help="The fields to compare; all, if none is given."),
        Role.FIELDS,
    ] = None,
) -> Step:
    """Keep the first row of each key.

    The others are rejected as DUPLICATE. The rows need not be sorted.
    """
    fields = [] if keys is None else parse_fields(keys)
    reason = f"an earlier row has the same {', '.join(fields) or 'values'}"
    seen: set[Any] = set()
    numbers: dict[str, int] = {}

    def each(batch: Batch, ctx: Context) -> Batch:
        found = row_keys(batch, fields) if fields else _whole_row_keys(batch, numbers)
        fresh = [key not in seen and not seen.add(key) for key in found]  # type: ignore[func-returns-value]
        return ctx.keep(batch, fresh, reason, DUPLICATE)

    return Scan(each, needs=fields)


def _whole_row_keys(batch: Batch, numbers: dict[str, int]) -> list[bytes]:
    """The keys of the fields that are not blank, as compact JSON under each name's number."""
    if is_sparse(batch):
        rows = batch.raw_rows()
        found = {
            name: (numbers.setdefault(name, len(numbers)), iter(column_keys(column)))
            for name, column in gapless_columns(rows).items()
        }
        pairs = ([(at, next(keys)) for at, keys in map(found.__getitem__, row)] for row in rows)
        return [encode({f"f{at}": key for at, key in sorted(row) if key is not None}) for row in pairs]
    columns = {numbers.setdefault(name, len(numbers)): column for name, column in batch.columns().items()}
    order = sorted(columns)
    record = msgspec.defstruct("Key", [(f"f{at}", Any, None) for at in order], omit_defaults=True, gc=False)
    keys = [column_keys(columns[at]) for at in order]
    return list(map(encode, map(record, *keys) if keys else repeat({}, len(batch))))
