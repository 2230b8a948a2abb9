from typing import Annotated

from typer import Argument

from gratum_cli.commands import command
from gratum_cli.engine.step import Step, row_by_row
from gratum_cli.values.fields import parse_fields


@command(example="gratum csv orders.csv | gratum clip id,city,amount", known_as=["cut", "select", "pick"])
def clip(fields: Annotated[str, Argument(metavar="FIELDS", help="Names, with commas between them.")]) -> Step:
    """Keep only these fields, in this order."""
    kept = {field: field for field in parse_fields(fields)}
    return row_by_row(lambda batch, ctx: batch.clip(kept), needs=list(kept))
