from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Scope, Step
from gratum_cli.engine.passing import keeps_only
from gratum_cli.errors import UsageError
from gratum_cli.expressions.aggregates import parse_aggregate
from gratum_cli.expressions.aggregates.steps import pivoting
from gratum_cli.values import parse_fields


@command(
    example="gratum csv orders.csv | gratum pivot status 'sum(amount)' --by city",
    holds="a result for each cell",
    known_as=["crosstab", "spread", "reshape"],
)
def pivot(
    scope: Scope,
    field: Annotated[str, Argument(metavar="FIELD", help="Each of its values becomes a column.")],
    text: Annotated[
        str,
        Argument(
            metavar="AGGREGATE", help="What fills a cell: an expression over aggregates, as in group-by."
        ),
        Role.CODE,
    ],
    by: Annotated[
        str | None, Option(metavar="FIELDS", help="Give a row for each group of these."), Role.FIELDS
    ] = None,
) -> Step:
    """Turn long rows into wide ones, a column for each value.

    Rows and columns come in first-seen order. A cell with no rows has the aggregate of no values.
    """
    fields = [] if by is None else parse_fields(by)
    if field in fields:
        raise UsageError(f"{field} cannot make both the columns and the rows. Take it out of --by.")
    return pivoting(field, parse_aggregate(text, scope, [*fields, field]), fields).passing(keeps_only(fields))
