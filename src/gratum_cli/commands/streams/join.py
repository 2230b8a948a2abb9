from typing import Annotated

from typer import Option

from gratum_cli.commands import command
from gratum_cli.commands.options.other import Other
from gratum_cli.engine import Scope, Step
from gratum_cli.engine.joining.joiner import Joiner
from gratum_cli.engine.joining.shapes import Merged, Paired
from gratum_cli.errors import UsageError


@command(
    example="gratum csv orders.csv | gratum join customers.csv -k customer_id --left",
    holds="the other rows",
    known_as=["merge", "lookup", "vlookup", "pair"],
)
def join(
    scope: Scope,
    other: Other,
    left: Annotated[bool, Option("--left", help="Also keep stdin's rows that have no match.")] = False,
    right: Annotated[bool, Option("--right", help="Also give the other rows that have none, last.")] = False,
    full: Annotated[bool, Option("--full", help="Both --left and --right.")] = False,
    once: Annotated[bool, Option("--once", help="Match rows one to one, in order, to reconcile.")] = False,
    pair: Annotated[bool, Option("--pair", help="Nest the two rows in the fields left and right.")] = False,
    prefix: Annotated[
        str | None, Option(metavar="TEXT", help="Put this before the name of each of the other rows' fields.")
    ] = None,
) -> Step:
    """Add the fields of the other rows that have the same key.

    A row with no match is rejected as IGNORE_ROW, and a blank key matches nothing. A name that both sides
    have gets _right on the other side. If that first shows after rows have gone out, join fails and needs
    --prefix.
    """
    if pair and prefix is not None:
        raise UsageError("--pair keeps the two rows apart, so leave out --prefix.")
    keys, right_keys = other.keys()
    shape = Paired() if pair else Merged(keys, right_keys, prefix, pads_left=right or full)
    joiner = Joiner(keys, right_keys, other.steps(scope), shape, left or full, right or full, once)
    return joiner.step()
