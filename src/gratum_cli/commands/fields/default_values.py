from functools import partial
from itertools import repeat
from typing import Annotated, Any

from msgspec import Raw
from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.editing import apply_changes, with_defaults
from gratum_cli.engine import Batch, Column, Context, PureMap, Step
from gratum_cli.engine.passing import keeps_but
from gratum_cli.values import encode, parse_assignment
from gratum_cli.values.fields import spreads


@command(
    example="gratum csv orders.csv | gratum default-values note=none discount=0",
    known_as=["fill-empty", "fillna", "default"],
)
def default_values(
    assignments: Annotated[
        list[str],
        Argument(metavar="NAME=VALUE...", help="A number, true, false, null or text. NAME:=JSON is exact."),
        Role.ASSIGNMENT,
    ],
) -> Step:
    """Fill blank fields with constants.

    A field is blank when it is missing, null or "". 0 and false are not.
    """
    defaults = {name: Raw(encode(value)) for name, value in map(parse_assignment, assignments)}

    def filled(name: str, column: Column) -> list[Any]:
        return with_defaults(column, repeat(defaults[name])).cells

    def each(batch: Batch, ctx: Context) -> Batch:
        in_lists = {name: partial(filled, name) for name in defaults if spreads(name)}
        batch = apply_changes(batch, ctx, in_lists, fills=True)
        columns = {name: batch.column(name) for name in defaults if name not in in_lists}
        return batch.set(
            {
                name: filled(name, column)
                for name, column in columns.items()
                if column.has_blanks or not batch  # with no rows, the header still gains the field
            }
        )

    return PureMap(each, touches=list(defaults), types=keeps_but(defaults))
