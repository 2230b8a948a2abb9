from itertools import chain

from gratum_cli.commands import command
from gratum_cli.editing import reshaped
from gratum_cli.engine import Batch, Context, PureMap, Step
from gratum_cli.engine.passing import keeps
from gratum_cli.values import nesting


@command(example="gratum flatten < events.jsonl | gratum unflatten", known_as=["nest"])
def unflatten() -> Step:
    """Turn a.b fields into nested objects.

    Two fields that would take one place, such as a number a beside a.b, are an error.
    """

    def each(batch: Batch, ctx: Context) -> Batch:
        rows = batch.raw_rows()
        names = set(chain.from_iterable(rows))
        parents = {name.partition(".")[0] for name in names if "." in name}
        if not parents:
            return batch
        # Values need decoding only to merge into objects that are there already.
        return reshaped(batch, rows if parents.isdisjoint(names) else batch.rows(), nesting.unflatten)

    return PureMap(each, types=keeps)
