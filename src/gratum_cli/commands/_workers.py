"""The options of commands whose work can be spread."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

from gratum_cli.engine.step import Step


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

    def spread(self, step: Step) -> Step:
        return step
