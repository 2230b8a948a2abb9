from typing import Annotated

from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.engine import Scope, Step
from gratum_cli.expressions import Expression
from gratum_cli.expressions.expanding import from_each_run
from gratum_cli.values import parse_fields


@command(
    example='gratum csv orders.csv | gratum flatten-window day \'{"day": day, "orders": len(rows)}\'',
    holds="one run of rows",
    known_as=["chunk"],
)
def flatten_window(
    scope: Scope,
    keys: Annotated[
        str, Argument(metavar="FIELDS", help="A run goes on while these stay the same."), Role.FIELDS
    ],
    code: Annotated[
        str, Argument(metavar="EXPR", help="Gives the new row or rows; rows is the run."), Role.CODE
    ],
) -> Step:
    """Combine each run of consecutive rows that share a key.

    In EXPR, a field is that of the run's first row. Null or an empty list rejects the run as IGNORE_ROW.
    """
    fields = parse_fields(keys)
    return from_each_run(Expression(code, scope, own=["rows"]), fields)
