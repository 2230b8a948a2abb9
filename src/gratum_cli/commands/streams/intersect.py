from typing import Annotated, Any

from typer import Option

from gratum_cli.commands import command
from gratum_cli.commands.options.other import Other
from gratum_cli.engine import Batch, Context, Scan, Scope, Step, row_keys
from gratum_cli.engine.passing import keeps_but
from gratum_cli.errors import UsageError


@command(
    example="gratum csv customers.csv | gratum intersect orders.csv -k customer_id",
    holds="the keys of the other rows",
    known_as=["semi-join", "anti-join", "except"],
)
def intersect(
    scope: Scope,
    other: Other,
    invert: Annotated[bool, Option("--invert", "-v", help="Keep the rows with no match instead.")] = False,
    mark: Annotated[
        str | None, Option(metavar="NAME", help="Keep all rows, and say true or false in this field.")
    ] = None,
) -> Step:
    """Keep the rows whose key the other rows have too.

    The others are rejected as IGNORE_ROW. A blank key matches nothing.
    """
    (fields, other_fields), steps = other.keys(), other.steps(scope)
    if mark is not None and (not mark or mark in fields):
        raise UsageError("--mark needs a name that is not the key's.")
    reason = f"{', '.join(fields)} has {'a' if invert else 'no'} match in the other rows"
    known: set[Any] = set()

    def load(ctx: Context) -> None:
        for rows in ctx.run(steps):
            known.update(row_keys(rows, other_fields, blank_matches=False))
        known.discard(None)

    def each(batch: Batch, ctx: Context) -> Batch:
        matches = map(known.__contains__, row_keys(batch, fields))
        holds = [not match for match in matches] if invert else list(matches)
        return batch.set({mark: holds}) if mark else ctx.keep(batch, holds, reason)

    return Scan(
        each, load, needs=fields, touches=[mark] if mark else [], types=keeps_but([mark] if mark else [])
    )
