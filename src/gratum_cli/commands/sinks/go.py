from gratum_cli.commands import command
from gratum_cli.engine.pipeline import drain
from gratum_cli.engine.step import Step, sink


@command(example="gratum csv orders.csv | gratum go", known_as=["nothing", "discard"])
def go() -> Step:
    """Discard the rows, leaving only the summary."""
    return sink(lambda batches, ctx: drain(batches))
