from typing import Annotated

from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.when import When
from gratum_cli.engine import Batches, Context, Gather, Scope, Step
from gratum_cli.engine.nesting.feed import Feed
from gratum_cli.engine.passing import keeps
from gratum_cli.expressions.filtering import Condition


@command(
    example="""gratum csv orders.csv | gratum branch 'save big.csv' --when 'amount > 900' | gratum count""",
    holds="what the steps of its pipeline hold",
    known_as=["tee", "fork"],
)
def branch(
    scope: Scope,
    text: Annotated[str, Argument(metavar="PIPELINE", help="Steps that end in a sink."), Role.PIPELINE],
    when: When = None,
) -> Step:
    """Pass every row on, and copy it to a pipeline.

    It finishes its input even when the steps below it stop early.
    """
    steps, condition = scope.pipeline(text, source=False, sink=True), Condition(when, scope)

    def run(batches: Batches, ctx: Context) -> Batches:
        with Feed(lambda copies: ctx.run(steps, copies), steps, ctx) as feed:
            for received in batches:
                batch, chosen = condition.choose(received, ctx)
                feed.put(batch.keep(chosen))
                yield batch

    return Gather(run, drains=True, needs=condition.needs, touches=condition.touches, types=keeps)
