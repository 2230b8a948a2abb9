from itertools import chain
from typing import Annotated, Any

from typer import Option

from gratum_cli.commands import command
from gratum_cli.commands.options.other import Other
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.batches.comparing import row_keys
from gratum_cli.engine.context import Context
from gratum_cli.engine.scope import Scope
from gratum_cli.engine.step import Batches, Step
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
    known: set[Any] | None = None

    def other_keys(ctx: Context) -> set[Any]:
        nonlocal known
        if known is None:
            known = set(chain.from_iterable(row_keys(rows, other_fields, False) for rows in ctx.run(steps)))
            known.discard(None)
        return known

    def each(batch: Batch, ctx: Context) -> Batch:
        matches = map(other_keys(ctx).__contains__, row_keys(batch, fields))
        holds = [not match for match in matches] if invert else list(matches)
        return batch.set({mark: holds}) if mark else ctx.keep(batch, holds, reason)

    def run(batches: Batches, ctx: Context) -> Batches:
        other_keys(ctx)  # a missing file is an error even if no row comes
        for batch in batches:
            yield each(batch, ctx)

    return Step(run, each=each, needs=fields, touches=[mark] if mark else [])
