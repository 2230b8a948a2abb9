from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.workers import Workers
from gratum_cli.engine import Scope, Step
from gratum_cli.expressions import Expression
from gratum_cli.expressions.expanding import from_each_row
from gratum_cli.values import parse_fields


@command(
    example="gratum jsonl events.jsonl | gratum inject items --keep id",
    known_as=["explode", "unnest", "flat-map"],
)
def inject(
    scope: Scope,
    workers: Workers,
    code: Annotated[
        str,
        Argument(metavar="EXPR", help="Gives a list. A bare item becomes a field named value."),
        Role.CODE,
    ],
    keep: Annotated[
        str | None, Option(metavar="FIELDS", help="Copy these fields from the parent row."), Role.FIELDS
    ] = None,
) -> Step:
    """Replace each row by the rows of a list.

    Null or an empty list rejects the row as IGNORE_ROW.
    """
    return workers.spread(from_each_row(Expression(code, scope), parse_fields(keep) if keep else []))
