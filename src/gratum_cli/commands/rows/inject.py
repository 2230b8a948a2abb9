from collections.abc import Sequence
from itertools import chain, repeat
from typing import Annotated, Any

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.workers import Workers
from gratum_cli.engine import IGNORE_ROW, Batch, Context, Lines, PureMap, Rejection, Scope, Step, Table
from gratum_cli.engine.batches import repeated_keys
from gratum_cli.engine.joining.parents import with_parent_fields
from gratum_cli.expressions import Expression
from gratum_cli.values import decode_moved, is_blank, parse_fields


@command(
    example="gratum jsonl events.jsonl | gratum inject items --keep id",
    known_as=["explode", "unnest", "flat-map"],
)
def inject(
    scope: Scope,
    workers: Workers,
    code: Annotated[
        str, Argument(metavar="EXPR", help="Gives a list; a scalar in it becomes the field value."), Role.CODE
    ],
    keep: Annotated[
        str | None, Option(metavar="FIELDS", help="Copy these fields from the parent row."), Role.FIELDS
    ] = None,
) -> Step:
    """Replace each row by the rows of a list.

    Null or an empty list rejects the row as IGNORE_ROW.
    """
    expression, kept = Expression(code, scope), parse_fields(keep) if keep else []
    nothing = Rejection(IGNORE_ROW, f"{expression.text} is null or empty")

    def each(batch: Batch, ctx: Context) -> Batch:
        column, rejections = expression.evaluate(batch)
        lists = column.cells
        if expression.field or list not in column.kinds:  # then its cells may be opaque
            lists = repeated_keys.checked(column.json, decode_moved(column.json))
        if set(map(type, lists)) != {list}:
            lists = [value if type(value) is list else [] if is_blank(value) else [value] for value in lists]
        sizes = list(map(len, lists))
        if 0 in sizes:
            rejections = {index: nothing for index, size in enumerate(sizes) if not size} | rejections
        ctx.reject(batch, rejections)
        repeated = batch.take(list(chain.from_iterable(map(repeat, range(len(sizes)), sizes))))
        rows = _rows(list(chain.from_iterable(lists)), repeated.numbers)
        return with_parent_fields(rows, repeated, kept)

    return workers.spread(PureMap(each, needs=[*expression.needs, *kept], touches=expression.touches))


def _rows(items: list[Any], numbers: Sequence[int]) -> Batch:
    if items and dict not in set(map(type, items)):
        return Table({"value": items}, numbers)
    return Lines.of([item if type(item) is dict else {"value": item} for item in items], numbers)
