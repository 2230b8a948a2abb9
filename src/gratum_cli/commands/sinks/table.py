from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Batches, Context, Scope, Sink, Step


@command(
    example="gratum csv orders.csv | gratum limit 5 | gratum table",
    holds="one batch of rows; the rest wait in a temporary file",
    known_as=["view", "show", "look", "pretty", "pprint"],
)
def table(
    scope: Scope,
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE...]", help="Read these instead of stdin."), Role.INPUT
    ] = None,
    vertical: Annotated[
        bool, Option("--vertical", help="Show a line for each field, as the rows come, and cut nothing.")
    ] = False,
) -> Step:
    """Print the rows as a table that fits the terminal.

    A table that is longer than the terminal goes through $PAGER, or else less. PAGER= turns that off.
    """
    reader = [scope.step("read", "--", *files)] if files else []

    def read(ctx: Context) -> Batches:
        for batch in ctx.run(reader):
            ctx.count_read(len(batch))
            yield batch
        ctx.count_read(ctx.counts.rejected)

    def show(batches: Batches, ctx: Context) -> None:
        from gratum_cli.formats.display import grid, screen

        bold = screen.bold if ctx.outputs.stdout().isatty() and screen.takes_styles() else str
        layout = grid.vertical if vertical else grid.horizontal
        screen.show(layout(read(ctx) if reader else batches, screen.room(), bold), ctx)

    return Sink(show, takes_rows=not reader)
