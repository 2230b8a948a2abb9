from functools import partial
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import command
from gratum_cli.engine import Gather, Step
from gratum_cli.engine.passing import keeps
from gratum_cli.engine.picking import sampled_rows


@command(
    example="gratum csv orders.csv | gratum sample 5 --seed 1", holds="up to twice N rows", known_as=["shuf"]
)
def sample(
    count: Annotated[int, Argument(metavar="N", min=0, help="How many rows to keep.")],
    seed: Annotated[int | None, Option(metavar="NUMBER", help="The same seed picks the same rows.")] = None,
) -> Step:
    """Keep N rows picked at random, in their order.

    The others are rejected as IGNORE_ROW.
    """
    return Gather(partial(sampled_rows, count, seed), types=keeps)
