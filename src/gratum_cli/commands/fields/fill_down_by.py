from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.editing.filling import Condition, Filler
from gratum_cli.engine import Batch, Context, Scan, Scope, Step
from gratum_cli.engine.passing import keeps
from gratum_cli.values import parse_fields


@command(
    example="gratum csv orders.csv | gratum fill-down-by 'day == prev.day' --fields note",
    known_as=["fill-down", "fill", "ffill"],
)
def fill_down_by(
    scope: Scope,
    code: Annotated[
        str | None,
        Argument(metavar="[EXPR]", help="Fill only where this holds. It sees the previous row as prev."),
        Role.CODE,
    ] = None,
    fields: Annotated[str | None, Option(metavar="FIELDS", help="Fill only these."), Role.FIELDS] = None,
) -> Step:
    """Fill blanks from the previous row.

    That row counts as it was filled, so a value runs down over many. A field is blank when it is missing,
    null or "".
    """
    names = None if fields is None else parse_fields(fields)
    condition = None if code is None else Condition(code, scope, names)
    filler = Filler(names)

    def each(batch: Batch, ctx: Context) -> Batch:
        if condition is None:
            return filler.fill(batch, b"\1" * len(batch))
        mask, faults = condition.test(batch)
        return filler.fill(ctx.reject(batch, faults), mask)

    needs = [*(names or ()), *(condition.needs if condition else ())]
    return Scan(each, needs=needs, touches=condition.names or () if condition else (), types=keeps)
