from itertools import repeat
from typing import Annotated

from msgspec import Raw
from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.editing import with_defaults
from gratum_cli.engine import Batch, Context, PureMap, Step
from gratum_cli.values import encode, parse_assignment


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

    def each(batch: Batch, ctx: Context) -> Batch:
        columns = {name: batch.column(name) for name in defaults}
        return batch.set(
            {
                name: with_defaults(column, repeat(defaults[name]))
                for name, column in columns.items()
                if column.has_blanks or not batch  # with no rows, the header still gains the field
            }
        )

    return PureMap(each, touches=list(defaults))
