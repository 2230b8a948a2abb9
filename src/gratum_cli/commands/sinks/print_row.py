from typing import Annotated

from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.engine import Batch, Context, Scan, Step
from gratum_cli.engine.passing import keeps
from gratum_cli.values import parse_fields


@command(
    example="gratum csv customers.csv | gratum print-row | gratum count", known_as=["print", "peek", "log"]
)
def print_row(
    fields: Annotated[str | None, Argument(metavar="[FIELDS]", help="Show only these."), Role.FIELDS] = None,
) -> Step:
    """Show each row on stderr, and pass it on."""
    names = [] if fields is None else parse_fields(fields)

    def each(batch: Batch, ctx: Context) -> Batch:
        if batch:
            shown = batch.clip(dict(zip(names, names))) if names else batch
            ctx.say(shown.json()[:-1].decode())
        return batch

    return Scan(each, needs=names, skips_absent=True, types=keeps)
