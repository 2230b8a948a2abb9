from itertools import count
from typing import Annotated, Any

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Batches, Context, Gather, Scope, Step, Table
from gratum_cli.errors import Failure, UsageError
from gratum_cli.expressions.aggregates import Aggregate, Grouping
from gratum_cli.expressions.aggregates.labels import labels
from gratum_cli.values import parse_fields, show

_CELLS_A_BATCH = 100_000


@command(
    example="gratum csv orders.csv | gratum pivot status 'sum(amount)' --by city",
    holds="a result for each cell",
    known_as=["crosstab", "spread", "reshape"],
)
def pivot(
    scope: Scope,
    field: Annotated[str, Argument(metavar="FIELD", help="Each of its values becomes a column.")],
    text: Annotated[
        str,
        Argument(metavar="AGGREGATE", help="What fills a cell: FUNCTION(EXPR), as in group-by."),
        Role.CODE,
    ],
    by: Annotated[
        str | None, Option(metavar="FIELDS", help="Give a row for each group of these."), Role.FIELDS
    ] = None,
) -> Step:
    """Turn long rows into wide ones, a column for each value.

    Rows and columns come in first-seen order. A cell with no rows has the aggregate of no values.
    """
    fields = [] if by is None else parse_fields(by)
    if field in fields:
        raise UsageError(f"{field} cannot make both the columns and the rows. Take it out of --by.")
    aggregate = Aggregate(text, scope)
    cells = Grouping([*fields, field], {"cell": aggregate})

    def run(batches: Batches, ctx: Context) -> Batches:
        for batch in batches:
            cells.add(batch, ctx)
        names = labels(field, cells.keys[field])
        for name in set(names).intersection(fields):
            raise Failure(
                f"{field} has the value {show(name)}, whose column would overwrite that key. "
                "Change it with replace-values, or rename the key."
            )
        if not (names or fields):
            return
        rows = Grouping(fields, {})
        columns: dict[str, dict[int, int]] = {name: {} for name in names}
        for cell, name, row in zip(count(), names, rows.number(Table(cells.keys))):
            columns[name][row] = cell
        unused = cells.unused
        for some in rows.slices(1 + _CELLS_A_BATCH // (1 + len(columns))):
            results: dict[str, list[Any]] = {
                name: aggregate.function.results([found.get(row, unused) for row in some])
                for name, found in columns.items()
            }
            yield Table(rows.keys_of(some) | results)

    return Gather(run, needs=cells.needs, touches=cells.touches)
