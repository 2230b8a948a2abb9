"""The options of commands whose work can be spread."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from typer import Option

from gratum_cli.engine.context import Context
from gratum_cli.engine.step import Batches, Step
from gratum_cli.errors import UsageError


@dataclass
class Workers:
    jobs: Annotated[
        int | None,
        Option("--jobs", "-j", metavar="N", min=1, help="Spread the work over N workers, keeping the order."),
    ] = None
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Spread it over the workers of this Dask scheduler.")
    ] = None

    @property
    def wanted(self) -> bool:
        return self.cluster is not None or (self.jobs or 1) > 1

    def spread(self, step: Step, by_row: bool = False, waits: bool = False, state: str = "") -> Step:
        """`waits`: threads will do. `state`: says what carries state from row to row, if anything does."""
        if not self.wanted:
            return step
        if state:
            raise UsageError(f"{state}, so the work cannot be spread.")

        def run(batches: Batches, ctx: Context) -> Batches:
            from gratum_cli.engine.workers import pools as crews
            from gratum_cli.engine.workers.spread import spread

            def hire(task: Any) -> crews.Crew:
                if self.cluster is not None:
                    return crews.Cluster(task, self.jobs, self.cluster)
                size = self.jobs or 1
                return crews.Threads(task, size, ctx.session) if waits else crews.Processes(task, size)

            return spread(batches, ctx, hire, by_row)

        return replace(step, run=run, local=step, touches=(), each=None, stateless=False)
