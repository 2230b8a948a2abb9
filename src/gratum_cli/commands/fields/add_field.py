from typing import Annotated

from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.workers import Workers
from gratum_cli.editing import without_room
from gratum_cli.engine import Batch, Context, PureMap, Scope, Selection, Step
from gratum_cli.engine.passing import keeps_but
from gratum_cli.expressions import parse_named
from gratum_cli.values import splits


@command(example="gratum csv orders.csv | gratum add-field 'total=qty * amount'", known_as=["mutate", "map"])
def add_field(
    scope: Scope,
    workers: Workers,
    assignments: Annotated[
        list[str], Argument(metavar="NAME=EXPR...", help="A later one sees the earlier ones."), Role.CODE
    ],
) -> Step:
    """Add or overwrite fields with computed values."""
    fields = [parse_named(text, scope) for text in assignments]

    def each(batch: Batch, ctx: Context) -> Batch:
        for name, expression in fields:
            column, faults = expression.evaluate(batch)
            faults = without_room(batch, [name]) | faults
            if faults:
                column = column.select(Selection.without(faults, len(batch)))
            batch = ctx.reject(batch, faults).set({name: column})
        return batch

    made: set[str] = set()
    needs, touches = [], []
    for name, expression in fields:
        needs += [field for field in expression.needs if made.isdisjoint([field, *dict(splits(field))])]
        touches += [name, *expression.touches]
        made.add(name)
    return workers.spread(PureMap(each, needs=needs, touches=touches, types=keeps_but(made)))
