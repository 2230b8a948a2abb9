"""The option of the sinks that can commit as the rows come."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from typer import Option

from gratum_cli.engine import Batches, Context
from gratum_cli.engine.commits.in_parts import Interval, commit_in_parts


@dataclass
class Commits:
    commit_every: Annotated[
        str | None,
        Option(metavar="N", help="Commit after each N rows, or a time such as '5 seconds', as rows come."),
    ] = None

    def __post_init__(self) -> None:
        self.every = None if self.commit_every is None else Interval.parse(self.commit_every)

    def write(self, batches: Batches, ctx: Context, write: Callable[[Batches], object]) -> None:
        commit_in_parts(batches, ctx, self.every, write)
