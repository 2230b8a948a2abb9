from gratum_cli.commands import command
from gratum_cli.engine import Batches, Context, Gather, Step, Table


@command(example="gratum csv orders.csv | gratum count", known_as=["wc", "length"])
def count() -> Step:
    """Give the number of rows."""

    def run(batches: Batches, ctx: Context) -> Batches:
        yield Table({"count": [sum(map(len, batches))]})

    return Gather(run)
