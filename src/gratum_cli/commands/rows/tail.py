from collections import deque
from typing import Annotated

from typer import Argument

from gratum_cli.commands import command
from gratum_cli.engine import Batch, Batches, Context, Gather, Lines, Step


@command(example="gratum csv orders.csv | gratum tail 3", holds="the last N rows", known_as=["last"])
def tail(count: Annotated[int, Argument(metavar="N", min=0, help="How many rows to keep.")]) -> Step:
    """Keep the last N rows.

    The others are rejected as IGNORE_ROW.
    """
    reason = f"not among the last {count} rows"

    def run(batches: Batches, ctx: Context) -> Batches:
        held: deque[Batch] = deque()
        surplus = -count
        for batch in batches:
            if 0 < len(batch) < count:  # as it is, it may keep alive all that a filter took from it
                held.append(Lines(batch.lines()).numbered(batch.numbers, batch.origin))
            elif batch or not held:  # an empty one is only good for its header
                held.append(batch)
            surplus += len(batch)
            while len(held) > 1 and surplus >= len(held[0]):
                oldest = held.popleft()
                surplus -= len(oldest)
                ctx.keep(oldest, bytes(len(oldest)), reason)
        if held:
            held[0] = ctx.keep(held[0], [index >= surplus for index in range(len(held[0]))], reason)
        yield from held

    return Gather(run)
