from typing import Annotated, Literal

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Step
from gratum_cli.engine.passing import keeps
from gratum_cli.engine.picking import last_unique_rows, unique_rows
from gratum_cli.values import parse_fields


@command(
    example="gratum csv orders.csv | gratum unique customer_id",
    holds="each different key; with --keep last the rows wait in a temporary file",
    known_as=["dedup", "distinct"],
)
def unique(
    keys: Annotated[
        str | None,
        Argument(metavar="[FIELDS]", help="The fields to compare; all, if none is given."),
        Role.FIELDS,
    ] = None,
    keep: Annotated[
        Literal["first", "last"], Option(metavar="WHICH", help="The row of each key that stays.")
    ] = "first",
) -> Step:
    """Keep the first or last row of each key.

    The others are rejected as DUPLICATE. The rows need not be sorted, and keep their order.
    """
    pick = unique_rows if keep == "first" else last_unique_rows
    return pick([] if keys is None else parse_fields(keys)).passing(keeps)
