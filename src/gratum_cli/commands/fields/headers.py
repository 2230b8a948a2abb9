from gratum_cli.commands import command
from gratum_cli.engine import Batches, Context, Gather, Step, Table
from gratum_cli.engine.batches.matching import new_names


@command(
    example="gratum csv orders.csv | gratum headers", holds="the names", known_as=["keys", "names", "fields"]
)
def headers() -> Step:
    """Give a row for each field, with its name in field.

    It lists every top-level field that any row has, in first-seen order. For nested ones, flatten first.
    """

    def work(batches: Batches, ctx: Context) -> Batches:
        seen: dict[str, None] = {}
        for batch in batches:
            new = new_names(batch, seen)
            yield Table({"field": new}, range(len(seen) + 1, len(seen) + len(new) + 1))
            seen |= dict.fromkeys(new)
            if ctx.reading.knows_columns:
                return

    return Gather(work)
