from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import command
from gratum_cli.engine import Batches, Context, Sink, Step
from gratum_cli.errors import UsageError


@command(
    example="gratum csv orders.csv | gratum plot amount",
    holds="a count for each different text, or a bar for each row; numbers wait in a temporary file",
    known_as=["hist", "histogram", "chart", "bar", "graph"],
)
def plot(
    field: Annotated[str, Argument(metavar="FIELD", help="The field to count, or the label of each bar.")],
    value: Annotated[
        str | None, Argument(metavar="[VALUE_FIELD]", help="Draw a bar for each row, as long as this number.")
    ] = None,
    bars: Annotated[
        int | None, Option(metavar="N", min=2, max=1000, help="Count in at most N bars, rather than 20.")
    ] = None,
) -> Step:
    """Draw a histogram or a bar chart.

    Numbers are counted in ranges, each of which includes its start but not its end. Of any other field, the
    commonest values are drawn. With two fields, each row is a bar.
    """
    if bars and value is not None:
        raise UsageError("with two fields each row is a bar, so leave out --bars. limit N takes fewer rows.")

    def show(batches: Batches, ctx: Context) -> None:
        from gratum_cli.formats.display import grid, screen
        from gratum_cli.quality import plots

        if value is None:
            found = plots.distribution(batches, field, bars or 20, ctx)
        else:
            found = plots.labelled(batches, field, value, ctx)
        screen.show([grid.chart([field, value or "count"], found, screen.room())], ctx)

    return Sink(show, needs=[field] if value is None else [field, value])
