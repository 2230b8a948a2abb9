from typing import Annotated, Any

from typer import Argument, Option

from gratum_cli.commands import command
from gratum_cli.commands._keeping import with_parent_fields
from gratum_cli.commands._workers import Workers
from gratum_cli.engine.batches import Batch, Lines
from gratum_cli.engine.context import Context
from gratum_cli.engine.fields import parse_fields
from gratum_cli.engine.rejections import IGNORE_ROW, Rejection
from gratum_cli.engine.scope import Scope
from gratum_cli.engine.step import Step, row_by_row
from gratum_cli.engine.values import decode_moved
from gratum_cli.expressions import Expression


@command(
    example="gratum jsonl events.jsonl | gratum inject items --keep id",
    known_as=["explode", "unnest", "flat-map"],
)
def inject(
    scope: Scope,
    workers: Workers,
    code: Annotated[
        str, Argument(metavar="EXPR", help="Gives a list; a scalar in it becomes the field value.")
    ],
    keep: Annotated[
        str | None, Option(metavar="FIELDS", help="Copy these fields from the parent row.")
    ] = None,
) -> Step:
    """Replace each row by the rows of a list.

    Null or an empty list rejects the row as IGNORE_ROW.
    """
    expression, kept = Expression(code, scope), parse_fields(keep) if keep else []
    nothing = Rejection(IGNORE_ROW, f"{expression.text} is null or empty")

    def each(batch: Batch, ctx: Context) -> Batch:
        column, rejections = expression.evaluate(batch)
        children: list[Any] = []
        parents: list[int] = []
        for index, value in enumerate(decode_moved(column.json)):
            if value is None or value == [] or value == "":
                rejections.setdefault(index, nothing)
            else:
                items = value if type(value) is list else [value]
                children += items
                parents += [index] * len(items)
        ctx.reject(batch, rejections)
        repeated = batch.take(parents)
        rows = Lines.of(
            [child if type(child) is dict else {"value": child} for child in children], repeated.numbers
        )
        return with_parent_fields(rows, repeated, kept)

    return workers.spread(row_by_row(each, needs=[*expression.needs, *kept], touches=expression.touches))
