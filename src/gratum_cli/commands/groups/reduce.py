from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Scope, Step
from gratum_cli.errors import UsageError
from gratum_cli.expressions.aggregates import HELP, Grouping, parse_aggregates
from gratum_cli.expressions.aggregates.steps import aggregating, folding


@command(
    example="gratum csv orders.csv | gratum reduce 'total=sum(amount)' 'typical=median(amount)'",
    holds="a result for each aggregate; values for median, percentile, distinct and list",
    known_as=["fold", "sum", "total"],
)
def reduce(
    scope: Scope,
    texts: Annotated[list[str] | None, Argument(metavar="[AGGREGATE...]", help=HELP), Role.CODE] = None,
    init: Annotated[
        str | None,
        Option(metavar="EXPR", help="The dict acc before the first row; empty unless given."),
        Role.CODE,
    ] = None,
    code: Annotated[
        str | None, Option("--step", metavar="CODE", help="Python that changes acc for each row."), Role.CODE
    ] = None,
) -> Step:
    """Give one row for the whole stream."""
    if code is not None and not texts:
        return folding(scope, "{}" if init is None else init, code)
    if not texts or code is not None or init is not None:
        raise UsageError("give either aggregates, as in 'total=sum(amount)', or --init EXPR --step CODE.")
    return aggregating(Grouping([], parse_aggregates(texts, scope)))
