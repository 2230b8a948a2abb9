from typing import Annotated

from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.engine import PureMap, Step
from gratum_cli.engine.passing import keeps_only
from gratum_cli.values import parse_fields


@command(example="gratum csv orders.csv | gratum clip id,city,amount", known_as=["pick"])
def clip(
    fields: Annotated[str, Argument(metavar="FIELDS", help="Names, with commas between them."), Role.FIELDS],
) -> Step:
    """Keep only these fields, in this order.

    Every list of fields takes patterns such as 'q1_*', and * is the rest, so 'x,*' puts x first.
    """
    kept = {field: field for field in parse_fields(fields)}
    return PureMap(
        lambda batch, ctx: batch.clip(kept), needs=list(kept), skips_absent=True, types=keeps_only(kept)
    )
