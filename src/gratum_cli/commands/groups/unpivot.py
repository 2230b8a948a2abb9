from itertools import chain
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Batch, Context, PureMap, Step
from gratum_cli.engine.passing import keeps_but
from gratum_cli.errors import Failure, UsageError
from gratum_cli.values import parse_fields, show


@command(example="gratum csv orders.csv | gratum unpivot qty,amount", known_as=["melt", "gather"])
def unpivot(
    wide: Annotated[
        str,
        Argument(metavar="FIELDS", help="Each becomes a row; the other fields are repeated."),
        Role.FIELDS,
    ],
    into: Annotated[
        str, Option(metavar="FIELDS", help="The two new fields, if not name and value."), Role.NAMES
    ] = "name,value",
) -> Step:
    """Turn wide rows into long ones, with name and value."""
    fields, made = parse_fields(wide), parse_fields(into)
    if len(made) != 2:
        raise UsageError("--into takes two different names, as in month,sales.")

    def each(batch: Batch, ctx: Context) -> Batch:
        values = list(chain.from_iterable(zip(*(batch.column(field).cells for field in fields))))
        rest = batch.remove(fields)
        rest.load(made)
        for name in filter(rest.has, made):
            raise Failure(
                f"the rows already have a field {show(name)}. Name the new ones with --into, as in: "
                "--into month,sales"
            )
        repeated = rest.take(sorted([*range(len(batch))] * len(fields)))
        return repeated.set({made[0]: fields * len(batch), made[1]: values})

    return PureMap(each, needs=fields).passing(keeps_but([*fields, *made]))
