"""The step of `run`, which only stands for others. They report for themselves."""

from collections.abc import Iterable, Sequence

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.step import Batches, Context, Step


class InTurn(Step):
    """Pipelines that run one after another, each once the one before it has committed."""

    def __init__(self, pipelines: Sequence[Sequence[Step]]) -> None:
        gives_rows = any(pipeline[-1].gives_rows for pipeline in pipelines)
        super().__init__(takes_rows=pipelines[0][0].takes_rows, gives_rows=gives_rows)
        self._pipelines = pipelines

    def run(self, batches: Batches, ctx: Context) -> Iterable[Batch]:
        for at, pipeline in enumerate(self._pipelines):
            if at and not ctx.outputs.commit():
                return
            yield from ctx.run(pipeline, batches if pipeline[0].takes_rows else None)
