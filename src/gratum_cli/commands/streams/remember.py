from typing import Annotated

from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.engine import Scope, Step
from gratum_cli.feeds.remembering import remembering


@command(
    example="gratum run --state state.json --initial last=0 "
    """\"csv orders.csv | filter 'id > var.last' | remember 'last=max(id)' | count\"""",
    holds="a result for each aggregate",
    known_as=["watermark", "incremental", "checkpoint", "bookmark"],
)
def remember(
    scope: Scope,
    texts: Annotated[
        list[str], Argument(metavar="NAME=AGGREGATE...", help="As in 'last=max(updated_at)'."), Role.CODE
    ],
) -> Step:
    """Pass every row on, and keep a value for the next run.

    It is a step of run --state. The value is saved once every sink has committed, and the next run has it as
    {NAME} and var.NAME. If no rows come, the value stays as it was.
    """
    return remembering(texts, scope)
