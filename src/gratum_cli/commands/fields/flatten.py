from gratum_cli.commands import command
from gratum_cli.editing.reshaping import reshaped
from gratum_cli.engine import Batch, Context, PureMap, Step, Table
from gratum_cli.values import nesting


@command(example="gratum flatten < events.jsonl")
def flatten() -> Step:
    """Turn nested objects into a.b fields.

    Lists and empty objects stay as they are. Two fields that would get one name are an error.
    """

    def each(batch: Batch, ctx: Context) -> Batch:
        return reshaped(batch, batch.rows(), nesting.flatten) if _may_nest(batch) else batch

    return PureMap(each)


def _may_nest(batch: Batch) -> bool:
    if isinstance(batch, Table):
        return any(dict in column.kinds for column in batch.columns().values())
    return batch.json().count(b"{") > len(batch)
