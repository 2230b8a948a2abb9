"""The steps that run whole pipelines: that of `run`, and that of `exchange`."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.step import Batches, Context, Gather, Step


class InTurn(Step):
    """Pipelines that run one after another, each once the one before it has committed.

    It only stands for their steps, which report for themselves. `around` is entered for the whole run.
    """

    cluster: str | None = None  # the Dask scheduler whose workers read the sources' files

    def __init__(
        self,
        pipelines: Sequence[Sequence[Step]],
        around: Callable[[Context], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        gives_rows = any(pipeline[-1].gives_rows for pipeline in pipelines)
        super().__init__(takes_rows=pipelines[0][0].takes_rows, gives_rows=gives_rows)
        self.pipelines, self._around = pipelines, around

    def run(self, batches: Batches, ctx: Context) -> Iterable[Batch]:
        with self._around(ctx):
            for at, pipeline in enumerate(self.pipelines):
                if at and not ctx.outputs.commit(at_end=True):
                    return
                yield from ctx.run(pipeline, batches if pipeline[0].takes_rows else None)


@dataclass(eq=False, repr=False)
class PerRow(Gather):
    """A pipeline that runs once for each row."""

    replaces_rows: bool = True  # it gives the rows of that pipeline, rather than its own
    commits: bool = False  # the pipeline ends in a sink, which has committed when the row goes on


def unspread(step: Step) -> Step:
    """The step itself, if it is spread over workers."""
    return getattr(step, "local", step)


def gives_committed_rows(step: Step) -> bool:
    if isinstance(step, InTurn):
        return len(step.pipelines) == 1 and gives_committed_rows(step.pipelines[0][-1])
    return isinstance(step := unspread(step), PerRow) and step.commits
