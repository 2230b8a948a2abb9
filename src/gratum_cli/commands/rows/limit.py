from collections import Counter
from typing import Annotated, Any

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Batch, Batches, Context, Gather, Scan, Step, row_keys
from gratum_cli.values import parse_fields


@command(
    example="gratum csv orders.csv | gratum sort amount:desc | gratum limit 1 --by city",
    holds="one batch of rows; with --by, a count for each group",
    known_as=["head", "take", "top", "first"],
)
def limit(
    count: Annotated[int, Argument(metavar="N", min=0, help="How many rows to keep.")],
    skip: Annotated[int, Option(metavar="N", min=0, help="Reject this many rows first.")] = 0,
    by: Annotated[str | None, Option(metavar="FIELDS", help="Count within each group."), Role.FIELDS] = None,
    no_halt: Annotated[bool, Option("--no-halt", help="Read on, and reject the rest.")] = False,
) -> Step:
    """Keep the first N rows, and stop the pipe."""
    fields = parse_fields(by) if by else []
    last = skip + count
    seen: Counter[Any] = Counter()

    def each(batch: Batch, ctx: Context) -> Batch:
        if fields:
            ranks: Any = []
            for group in row_keys(batch, fields):
                seen[group] = rank = seen.get(group, 0) + 1
                ranks.append(rank)
        else:
            ranks = range(seen[None] + 1, seen[None] + len(batch) + 1)
            seen[None] += len(batch)
        return ctx.keep(
            batch, [skip < rank <= last for rank in ranks], f"not among rows {skip + 1} to {last}"
        )

    def halting(batches: Batches, ctx: Context) -> Batches:
        for batch in batches:
            wanted = min(len(batch), last - seen[None])
            ctx.count_read(wanted - len(batch))  # the rest came along, but was not asked for
            yield each(batch.take(range(wanted)), ctx)
            if seen[None] == last:
                return

    return Scan(each, needs=fields) if fields or no_halt else Gather(halting)
