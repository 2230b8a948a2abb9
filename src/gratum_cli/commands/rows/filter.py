from operator import not_
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.workers import Workers
from gratum_cli.engine import Batch, Context, PureMap, Scope, Step
from gratum_cli.engine.passing import keeps
from gratum_cli.errors import UsageError
from gratum_cli.expressions.conditions import among, matching
from gratum_cli.expressions.filtering import Condition, Test


@command(
    example="gratum csv orders.csv | gratum filter 'amount > 500' --in status=paid,sent",
    known_as=["grep", "search"],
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
    grep: Annotated[
        list[str] | None,
        Option(metavar="REGEX", help="The regex is found in any value, at any depth."),
        Role.CODE,
    ] = None,
    ignore_case: Annotated[bool, Option("--ignore-case", "-i", help="For --grep and --match.")] = False,
    invert: Annotated[bool, Option("--invert", "-v", help="Keep the other rows instead.")] = False,
) -> Step:
    """Keep the rows where all conditions hold.

    The others are rejected as IGNORE_ROW.
    """
    if ignore_case and not (grep or match):
        raise UsageError("-i is for --grep and --match. In an expression, use .lower().")
    tests: list[Test] = [among(text, several=False) for text in equal or ()]
    tests += map(among, listed or ())
    tests += [matching(text, ignore_case) for text in match or ()]
    if grep:
        from gratum_cli.expressions.searching import Search

        tests += [Search(regex, ignore_case) for regex in grep]
    if code is None and not tests:
        raise UsageError("give a condition: an expression, --eq, --in, --match or --grep.")
    condition = Condition(code, scope, tests)
    reason = f"{condition.text} {'holds' if invert else 'does not hold'}"

    def each(batch: Batch, ctx: Context) -> Batch:
        batch, mask = condition.choose(batch, ctx)
        return ctx.keep(batch, map(not_, mask) if invert else mask, reason)

    return workers.spread(PureMap(each, needs=condition.needs, touches=condition.touches, types=keeps))
