from typing import Annotated, Any

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.fields import Fields
from gratum_cli.editing import apply_changes
from gratum_cli.editing.replacements import MapFile, Replacements, typed_replacements
from gratum_cli.engine import Batch, Column, Context, PureMap, Scope, Step, keys_against
from gratum_cli.engine.passing import keeps_but
from gratum_cli.errors import UsageError
from gratum_cli.values import parse_fields


@command(
    example="gratum csv orders.csv | gratum replace-values status void=cancelled sent=shipped",
    holds="one batch of rows, and the pairs",
    known_as=["valuemap", "recode", "lookup"],
)
def replace_values(
    scope: Scope,
    fields: Fields,
    pairs: Annotated[
        list[str] | None,
        Argument(metavar="[OLD=VALUE...]", help="An empty OLD stands for blanks. OLD:=JSON is exact."),
        Role.ASSIGNMENT,
    ] = None,
    map_file: Annotated[
        str | None,
        Option("--map", metavar="FILE", help="Pairs from two columns. It needs no header: line 1 is a pair."),
        Role.INPUT,
    ] = None,
) -> Step:
    """Replace listed values with others.

    Values match as keys do, so 7 finds 7, 7.0 and "7". Unlisted values stay.
    """
    if not pairs and map_file is None:
        raise UsageError("give the values to replace as OLD=NEW, or with --map FILE.")
    names, typed = parse_fields(fields), typed_replacements(pairs or ())
    file = None if map_file is None else MapFile(map_file, scope)
    table: Replacements = {}

    def load(ctx: Context) -> None:
        if not table:
            table.update((file.read(ctx) if file else {}) | typed)

    def replaced(column: Column) -> list[Any] | None:
        keys = keys_against(column, table)
        return None if table.keys().isdisjoint(keys) else list(map(table.get, keys, column.cells))

    def each(batch: Batch, ctx: Context) -> Batch:
        return apply_changes(batch, ctx, dict.fromkeys(names, replaced), fills=None in table)

    return PureMap(
        each, load, needs=names, skips_absent=file is None and None not in typed, types=keeps_but(names)
    )
