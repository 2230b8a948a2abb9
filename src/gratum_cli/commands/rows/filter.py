import operator
from collections.abc import Callable
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import command
from gratum_cli.commands._conditions import FieldTest, among, matching
from gratum_cli.commands._workers import Workers
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.context import Context
from gratum_cli.engine.errors import UsageError
from gratum_cli.engine.scope import Scope
from gratum_cli.engine.step import Step, row_by_row
from gratum_cli.expressions import Expression


@command(
    example="gratum csv orders.csv | gratum filter 'amount > 500' --in status=paid,sent",
    known_as=["where", "grep", "search"],
)
def filter_(
    scope: Scope,
    workers: Workers,
    code: Annotated[str | None, Argument(metavar="[EXPR]", help="Python, with fields as variables.")] = None,
    equal: Annotated[
        list[str] | None, Option("--eq", metavar="FIELD=VALUE", help="The field has this value.")
    ] = None,
    listed: Annotated[
        list[str] | None, Option("--in", metavar="FIELD=A,B", help="It has one of these.")
    ] = None,
    match: Annotated[
        list[str] | None, Option(metavar="FIELD=REGEX", help="The regex is found in it.")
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
        mask = _all_of(tests, batch) if tests else None
        if expression:
            # Only on rows that are still in question, so that the cheap tests can guard it.
            asked = batch if mask is None else batch.keep(mask)
            answers, faults = expression.test(asked)
            if mask is not None:
                places = [index for index, holds in enumerate(mask) if holds]
                faults = {places[index]: fault for index, fault in faults.items()}
                answer: Callable[[], int] = iter(answers).__next__
                answers = bytes(holds and answer() for holds in mask)
            batch = ctx.reject(batch, faults)
            mask = (
                bytes(holds for index, holds in enumerate(answers) if index not in faults)
                if faults
                else answers
            )
        return ctx.keep(batch, map(operator.not_, mask or b"") if invert else mask or b"", reason)

    needs = [*(test.field for test in tests), *(expression.needs if expression else ())]
    return workers.spread(row_by_row(each, needs=needs, touches=expression.touches if expression else ()))


def _all_of(tests: list[FieldTest], batch: Batch) -> bytes:
    masks = [test.holds(batch.column(test.field)) for test in tests]
    return masks[0] if len(masks) == 1 else bytes(map(all, zip(*masks)))
