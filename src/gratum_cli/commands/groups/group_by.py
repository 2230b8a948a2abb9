from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Scope, Step
from gratum_cli.engine.passing import forgets, keeps_only
from gratum_cli.errors import UsageError
from gratum_cli.expressions.aggregates import HELP, Grouping, parse_aggregates
from gratum_cli.expressions.aggregates.steps import aggregating, listing
from gratum_cli.values import parse_fields


@command(
    example="gratum csv orders.csv | gratum group-by city 'total=sum(amount)' 'orders=count()'",
    holds="a result for each group; values for median, percentile, distinct and list; else all rows",
    known_as=["groupby", "group", "aggregate", "stats1", "summarize"],
)
def group_by(
    scope: Scope,
    keys: Annotated[
        str, Argument(metavar="FIELDS", help="Rows with the same values here are a group."), Role.FIELDS
    ],
    texts: Annotated[list[str] | None, Argument(metavar="[AGGREGATE...]", help=HELP), Role.CODE] = None,
    tree: Annotated[bool, Option("--tree", help="Give one row, nested by key.")] = False,
) -> Step:
    """Give a row for each group, with its aggregates.

    With no aggregate, a group's rows are listed in the field rows. Groups come in first-seen order.
    """
    fields = parse_fields(keys)
    grouping = Grouping(fields, parse_aggregates(texts or (), scope, fields, beside_keys=not tree))
    if "rows" in fields and not (texts or tree):
        raise UsageError("a group's rows would overwrite the key rows. Rename it, or give an aggregate.")
    step = aggregating(grouping, tree) if texts else listing(grouping, tree)
    return step.passing(forgets if tree else keeps_only(fields))
