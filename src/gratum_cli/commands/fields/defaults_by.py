from typing import Annotated

from typer import Argument

from gratum_cli.commands import command
from gratum_cli.editing import with_defaults
from gratum_cli.engine import Batch, Column, Context, PureMap, Step
from gratum_cli.engine.passing import keeps_but
from gratum_cli.errors import UsageError
from gratum_cli.values import split_pair
from gratum_cli.values.fields import spreads


@command(example="gratum csv orders.csv | gratum defaults-by note=status", known_as=["coalesce"])
def defaults_by(
    assignments: Annotated[
        list[str], Argument(metavar="NAME=OTHER...", help="A later one sees the earlier ones.")
    ],
) -> Step:
    """Fill blank fields from other fields.

    A field is blank when it is missing, null or "". 0 and false are not.
    """
    pairs = [split_pair(text, "NAME=OTHER") for text in assignments]
    names = [name for name, _ in pairs]
    for name in filter(spreads, names):
        raise UsageError(f"{name} is several values. Use default-values, or explode the list first.")

    def each(batch: Batch, ctx: Context) -> Batch:
        filled: dict[str, Column] = {}
        for name, other in pairs:
            column, source = (filled.get(field) or batch.column(field) for field in (name, other))
            if column.has_blanks or not batch:  # with no rows, the header still gains the field
                filled[name] = with_defaults(column, source.cells)
        return batch.set(filled)

    needs = [other for at, (_, other) in enumerate(pairs) if other not in names[:at]]
    return PureMap(each, needs=needs, touches=names, types=keeps_but(names))
