from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Step
from gratum_cli.feeds.unseen import unseen_rows
from gratum_cli.values import parse_fields


@command(
    example="gratum run --state state.json 'csv orders.csv | unseen id | load shop.db orders'",
    holds="each key of this run and of earlier ones",
    known_as=["new", "ledger"],
)
def unseen(
    keys: Annotated[str, Argument(metavar="FIELDS", help="What identifies a row."), Role.FIELDS],
    label: Annotated[
        str | None,
        Option("--as", metavar="NAME", help="The name of these keys in the state; FIELDS unless given."),
    ] = None,
) -> Step:
    """Keep the rows whose key no earlier run has recorded.

    It is a step of run --state. The others are rejected as DUPLICATE. A key is recorded once every sink has
    committed, unless a step below rejected its row as a fault.
    """
    fields = parse_fields(keys)
    return unseen_rows(fields, label or ",".join(fields))
