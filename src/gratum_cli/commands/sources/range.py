from itertools import count
from typing import Annotated

from typer import Argument

from gratum_cli.commands import command
from gratum_cli.engine import Batches, Context, Source, Step, Table

_BATCH_ROWS = 10_000


@command(example="gratum range 3", known_as=["seq", "seqgen"])
def range_(
    last: Annotated[
        int | None, Argument(metavar="[N]", min=0, help="The last number. Without it, no end.")
    ] = None,
) -> Step:
    """Count from 1, in the field i."""

    def read(ctx: Context) -> Batches:
        ctx.reading.fixed_columns = True
        for start in count(1, _BATCH_ROWS) if last is None else range(1, max(last, 1) + 1, _BATCH_ROWS):
            numbers = range(
                start, start + _BATCH_ROWS if last is None else min(start + _BATCH_ROWS, last + 1)
            )
            yield Table({"i": list(numbers)}, numbers)

    return Source(read)
