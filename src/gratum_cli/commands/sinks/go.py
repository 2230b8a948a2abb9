from gratum_cli.commands import command
from gratum_cli.engine import Sink, Step, drain


@command(example="gratum csv orders.csv | gratum go", known_as=["nothing", "discard"])
def go() -> Step:
    """Discard the rows, leaving only the summary."""
    return Sink(lambda batches, ctx: drain(batches))
