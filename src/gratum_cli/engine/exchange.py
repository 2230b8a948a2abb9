"""A pipeline that runs once for each row."""

from collections.abc import Sequence

from gratum_cli.engine.joining.parents import with_parent_fields
from gratum_cli.engine.pipeline import ending_with
from gratum_cli.engine.rejections import IGNORE_ROW, RUNTIME_ERROR, Rejected
from gratum_cli.engine.step import Batches, Context, Gather, Step
from gratum_cli.engine.template import Template
from gratum_cli.errors import Failure, UpstreamFailure, UsageError


def exchanging(template: Template, kept: Sequence[str], into: str | None) -> Step:
    """Each resulting row gets the `kept` fields of the outer row, or else goes `into` a field of it."""

    def run(batches: Batches, ctx: Context) -> Batches:
        for outer in (batch.take([index]) for batch in batches for index in range(len(batch))):
            try:
                steps = template.steps(outer.rows()[0])
                with ending_with(_guarded(steps, ctx)) as results:
                    for batch in results:
                        parents = outer.take([0] * len(batch))
                        yield (
                            parents.set({into: batch.raw_rows()})
                            if into
                            else with_parent_fields(batch, parents, kept)
                        )
                if not steps[-1].gives_rows:
                    yield outer
            except Rejected as rejected:
                ctx.reject(outer, {0: rejected.rejection})

    return Gather(run, needs=[*template.fields, *kept])


def _guarded(steps: list[Step], ctx: Context) -> Batches:
    """A pipeline's rows. If it fails before the first, only the outer row is lost, and that is rejected."""
    gave_rows = False
    with ctx.outputs.apart():
        try:
            with ending_with(ctx.run(steps)) as batches:
                for batch in filter(None, batches):
                    gave_rows = True
                    yield batch
        except Failure as failure:
            ctx.outputs.discard()
            if gave_rows or isinstance(failure, UsageError | UpstreamFailure):
                raise
            raise Rejected(str(failure).rstrip("."), RUNTIME_ERROR) from failure
    if not gave_rows and steps[-1].gives_rows:
        raise Rejected("the pipeline gave no rows", IGNORE_ROW)
