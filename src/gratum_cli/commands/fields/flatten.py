from gratum_cli.commands import command
from gratum_cli.editing import reshaped
from gratum_cli.engine import Batch, Context, PureMap, Step
from gratum_cli.engine.passing import keeps
from gratum_cli.values import nesting


@command(example="gratum flatten < events.jsonl")
def flatten() -> Step:
    """Turn nested objects into a.b fields.

    Lists and empty objects stay as they are. Two fields that would get one name are an error.
    """

    def each(batch: Batch, ctx: Context) -> Batch:
        return reshaped(batch, batch.rows(), nesting.flatten) if batch.may_nest() else batch

    return PureMap(each, types=keeps)
