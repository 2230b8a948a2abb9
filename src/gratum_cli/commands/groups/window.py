from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Scope, Step
from gratum_cli.engine.passing import keeps_but
from gratum_cli.expressions.windows.plan import FUNCTIONS, Plan
from gratum_cli.expressions.windows.steps import windowing
from gratum_cli.values import parse_fields


@command(
    example="gratum csv orders.csv | gratum window --by city 'so_far=cumsum(qty)' 'share=qty / sum(qty)'",
    holds="a little for each group; values for rank and median; waiting rows are in a temporary file",
    known_as=["over", "step", "cumsum", "lag", "rank"],
)
def window(
    scope: Scope,
    assignments: Annotated[
        list[str],
        Argument(metavar="NAME=EXPR...", help=f"EXPR may use any aggregate, and {', '.join(FUNCTIONS)}."),
        Role.CODE,
    ],
    by: Annotated[
        str | None, Option(metavar="FIELDS", help="Look only at rows with the same values here."), Role.FIELDS
    ] = None,
) -> Step:
    """Add fields that depend on other rows, such as a running total.

    Every row stays, in its order, and a later NAME=EXPR sees the earlier ones. Rows pass at once,
    unless an aggregate, lead or a rank has to wait for the last one.
    """
    plan = Plan(assignments, scope)
    return windowing(plan, [] if by is None else parse_fields(by)).passing(keeps_but(plan.results))
