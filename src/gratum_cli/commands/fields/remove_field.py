from typing import Annotated

from typer import Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.fields import Fields
from gratum_cli.engine import Batch, Context, PureMap, Scope, Step
from gratum_cli.engine.passing import keeps_but
from gratum_cli.expressions import Expression
from gratum_cli.values import parse_fields


@command(
    example="gratum csv orders.csv | gratum remove-field note,status",
    known_as=["del", "delete", "unset", "exclude"],
)
def remove_field(
    scope: Scope,
    fields: Fields,
    when: Annotated[
        str | None, Option(metavar="EXPR", help="Only from rows where this holds."), Role.CODE
    ] = None,
) -> Step:
    """Remove fields."""
    names = parse_fields(fields)
    if when is None:
        return PureMap(
            lambda batch, ctx: batch.remove(names), needs=names, skips_absent=True, types=keeps_but(names)
        )
    condition = Expression(when, scope)

    def each(batch: Batch, ctx: Context) -> Batch:
        mask, faults = condition.test(batch)
        return ctx.reject(batch.edited(mask, lambda chosen: chosen.remove(names)), faults)

    return PureMap(
        each,
        needs=[*names, *condition.needs],
        touches=condition.touches,
        skips_absent=True,
        types=keeps_but(names),
    )
