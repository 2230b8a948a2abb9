from typing import Annotated

from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.engine import Step
from gratum_cli.engine.passing import keeps
from gratum_cli.engine.picking import unique_rows
from gratum_cli.values import parse_fields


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
    return unique_rows([] if keys is None else parse_fields(keys)).passing(keeps)
