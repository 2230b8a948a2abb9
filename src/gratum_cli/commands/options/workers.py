"""The options of commands whose work can be spread."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

from gratum_cli.engine import Step
from gratum_cli.errors import UsageError


@dataclass(eq=False, repr=False)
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
        from gratum_cli.engine.workers.spread import Spread

        return Spread(
            step,
            self.jobs,
            self.cluster,
            by_row,
            waits,
            needs=step.needs,
            drains=step.drains,
            types=step.types,
        )
