"""What a worker does with a batch, and the report that it sends back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gratum_cli.engine.account import Pending
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.commits.staging import Staged
from gratum_cli.engine.field_watch import FieldWatch
from gratum_cli.engine.pipeline import StepContext, ending_with
from gratum_cli.engine.session import Session
from gratum_cli.engine.step import Settings, Step
from gratum_cli.engine.tally import Tally


@dataclass
class Report:
    """All that the step did with one batch, but for the rows that it gave."""

    tally: Tally
    pending: Pending
    watches: list[FieldWatch]
    staged: list[Staged]


@dataclass
class Kept:
    """Rows that a nested step rejected."""

    rows: Batch


@dataclass
class MissingField:
    """The rows that follow lack a field that a nested step needs."""

    error: str


Result = Batch | Kept | MissingField | Report


@dataclass(frozen=True)
class StepTask:
    """Enough to do a step's work anywhere."""

    recipe: Callable[[], Step]
    keeps_rejections: bool
    missing_ok: bool
    allowed: bool  # the step, or one around it, has an allowance

    def prepare(self) -> Step:
        step = self.recipe()
        step.settings = Settings(step.settings.command, step.settings.name, missing_ok=self.missing_ok)
        return step

    def perform(self, step: Step, batch: Batch, session: Session) -> Iterator[Result]:
        kept: list[Batch] = []
        keep = kept.append if self.keeps_rejections else None
        session = session.fork(keep)
        session.is_worker, session.missing_fields = True, {}
        ctx = StepContext(step, session)
        ctx.tally.allowance, ctx.tally.allowed_above = None, self.allowed
        ctx.received, ctx.open_watches = batch, []
        batch.load([*step.needs, *step.touches])
        with ending_with(step.run(iter([batch]), ctx)) as outputs:
            for rows in outputs:
                yield from map(Kept, kept)
                kept.clear()
                yield from map(MissingField, list(session.missing_fields.values())[:1])
                yield rows
        yield from map(Kept, kept)
        del ctx.tally.step  # it holds functions, which cannot be sent
        yield Report(ctx.tally, ctx.pending, ctx.open_watches, ctx.outputs.pending)
