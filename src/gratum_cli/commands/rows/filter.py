from operator import not_
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.workers import Workers
from gratum_cli.engine import Batch, Context, PureMap, Scope, Step
from gratum_cli.engine.passing import keeps
from gratum_cli.errors import UsageError
from gratum_cli.expressions.conditions import among, matching
from gratum_cli.expressions.filtering import Condition


@command(
    example="gratum csv orders.csv | gratum filter 'amount > 500' --in status=paid,sent",
    known_as=["where", "grep", "search"],
)
def filter_(
    scope: Scope,
    workers: Workers,
    code: Annotated[
        str | None, Argument(metavar="[EXPR]", help="Python, with fields as variables."), Role.CODE
    ] = None,
    equal: Annotated[
        list[str] | None,
        Option("--eq", metavar="FIELD=VALUE", help="The field has this value."),
        Role.ASSIGNMENT,
    ] = None,
    listed: Annotated[
        list[str] | None, Option("--in", metavar="FIELD=A,B", help="It has one of these.")
    ] = None,
    match: Annotated[
        list[str] | None, Option(metavar="FIELD=REGEX", help="The regex is found in it."), Role.CODE
    ] = None,
    invert: Annotated[bool, Option("--invert", "-v", help="Keep the other rows instead.")] = False,
) -> Step:
    """Keep the rows where all conditions hold.

    The others are rejected as IGNORE_ROW.
    """
    tests = [among(text, several=False) for text in equal or ()]
    tests += [*map(among, listed or ()), *map(matching, match or ())]
    if code is None and not tests:
        raise UsageError("give a condition: an expression, --eq, --in or --match.")
    condition = Condition(code, scope, tests)
    reason = f"{condition.text} {'holds' if invert else 'does not hold'}"

    def each(batch: Batch, ctx: Context) -> Batch:
        batch, mask = condition.choose(batch, ctx)
        return ctx.keep(batch, map(not_, mask) if invert else mask, reason)

    return workers.spread(PureMap(each, needs=condition.needs, touches=condition.touches, types=keeps))
