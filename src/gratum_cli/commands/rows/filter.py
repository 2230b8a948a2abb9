from itertools import compress
from operator import not_
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.workers import Workers
from gratum_cli.engine import Batch, Context, PureMap, Rejections, Scope, Selection, Step
from gratum_cli.errors import UsageError
from gratum_cli.expressions import Expression
from gratum_cli.expressions.conditions import FieldTest, among, matching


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
    expression = None if code is None else Expression(code, scope)
    if not (expression or tests):
        raise UsageError("give a condition: an expression, --eq, --in or --match.")
    conditions = " and ".join([*(test.text for test in tests), *([expression.text] if expression else [])])
    reason = f"{conditions} {'holds' if invert else 'does not hold'}"

    def each(batch: Batch, ctx: Context) -> Batch:
        mask, faults = _test(tests, expression, batch)
        if faults:
            mask = bytes(Selection.without(faults, len(batch)).of(mask))
        return ctx.keep(ctx.reject(batch, faults), map(not_, mask) if invert else mask, reason)

    needs = [*(test.field for test in tests), *(expression.needs if expression else ())]
    return workers.spread(PureMap(each, needs=needs, touches=expression.touches if expression else ()))


def _test(tests: list[FieldTest], expression: Expression | None, batch: Batch) -> tuple[bytes, Rejections]:
    """The expression sees only the rows that pass the other tests, so those can guard it."""
    if expression and not tests:
        return expression.test(batch)
    masks = [test.holds(batch.column(test.field)) for test in tests]
    mask = masks[0] if len(masks) == 1 else bytes(map(all, zip(*masks)))
    if not expression:
        return mask, {}
    answers, faults = expression.test(batch.keep(mask))
    places, remaining = list(compress(range(len(batch)), mask)), iter(answers)
    return bytes(passed and next(remaining) for passed in mask), {
        places[at]: why for at, why in faults.items()
    }
