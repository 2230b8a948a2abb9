from typing import Annotated

from typer import Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.count import USUAL_COUNT, Count
from gratum_cli.engine import Step
from gratum_cli.engine.passing import keeps
from gratum_cli.engine.picking import first_rows
from gratum_cli.values import parse_fields


@command(
    example="gratum csv orders.csv | gratum sort amount:desc | gratum limit 1 --by city",
    holds="one batch of rows; with --by, a count for each group",
    known_as=["take", "top", "first"],
)
def limit(
    count: Count,
    skip: Annotated[int | None, Option(metavar="N", min=0, help="Reject this many rows first.")] = None,
    by: Annotated[str | None, Option(metavar="FIELDS", help="Count within each group."), Role.FIELDS] = None,
    no_halt: Annotated[bool, Option("--no-halt", help="Read on, and reject the rest.")] = False,
) -> Step:
    """Keep the first N rows, and stop the pipe.

    With --skip and no N, it keeps all the other rows.
    """
    rows = count.rows(usual=USUAL_COUNT if skip is None else None)
    return first_rows(rows, skip or 0, parse_fields(by) if by else [], halts=not no_halt).passing(keeps)
