from collections import deque
from operator import not_
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import command
from gratum_cli.commands.options.text import text_or_file
from gratum_cli.commands.options.when import When
from gratum_cli.commands.options.workers import Workers
from gratum_cli.engine.batches import Batch, Lines
from gratum_cli.engine.context import Context
from gratum_cli.engine.feed import Feed
from gratum_cli.engine.pipeline import ending_with
from gratum_cli.engine.scope import Scope, one_pipeline, shaped
from gratum_cli.engine.step import Batches, Step


@command(
    example="""gratum csv orders.csv | gratum apply 'set-field amount=0' --when 'status == "void"'""",
    holds="what its steps hold; with --when and a step such as sort, also the rows that they give",
    known_as=["bypass", "chain"],
)
def apply(
    scope: Scope,
    workers: Workers,
    when: When,
    text: Annotated[str | None, Argument(metavar="[PIPELINE]", help="Steps, with no source or sink.")] = None,
    file: Annotated[
        str | None, Option("--file", "-f", metavar="FILE", help="Read the steps from a file.")
    ] = None,
) -> Step:
    """Splice in a chain of steps, for all rows or for some.

    With --when the other rows go around the chain. If its steps work row by row, order is kept, and they
    number the rows as apply does; if not, its rows come last.
    """
    words = one_pipeline(text_or_file(text, file, "PIPELINE"), comments=file is not None)
    steps, condition = shaped(scope.steps(words), source=False, sink=False), when.compile(scope)

    def in_order(batches: Batches, ctx: Context) -> Batches:
        waiting: deque[Batch | None] = deque()  # such steps give one batch for each that they take
        ready: list[Batch] = []
        with ending_with(ctx.run(steps, iter(waiting.popleft, None), keep_numbers=True)) as outputs:
            for received in batches:
                batch, chosen = condition.choose(received, ctx)
                waiting.append(batch.keep(chosen))
                ready += [next(outputs), batch.keep(map(not_, chosen))]
                if not any(step.is_holding() for step in steps):
                    yield _merged(ready)
                    ready = []
            waiting.append(None)
            if ready := [*ready, *outputs]:
                yield _merged(ready)

    def chain_last(batches: Batches, ctx: Context) -> Batches:
        held: list[Batch] = []
        with Feed(lambda chosen: map(held.append, ctx.run(steps, chosen)), steps, ctx) as feed:
            for received in batches:
                batch, chosen = condition.choose(received, ctx)
                feed.put(batch.keep(chosen))
                yield batch.keep(map(not_, chosen))
        yield from held

    def spliced(batches: Batches, ctx: Context) -> Batches:
        return ctx.run(steps, batches)

    run = in_order if all(step.each for step in steps) else spliced if when.when is None else chain_last
    stateful = [
        step for step in steps if not step.stateless or step.settings.on_reject or step.settings.allowance
    ]
    step = Step(run, drains=any(step.drains for step in steps), **condition.fields)
    return workers.spread(step, state=_state_of(stateful[0]) if stateful else "")


def _state_of(step: Step) -> str:
    if step.settings.command == "add-step" and not step.stateless:
        return "add-step may carry state from row to row (add --stateless if its file does not)"
    return f"{step.settings.command} carries state from row to row"


def _merged(parts: list[Batch]) -> Batch:
    if not any(parts[1:]):
        return parts[0]
    whole = Lines.concatenated(parts)
    return whole.take(sorted(range(len(whole)), key=whole.numbers.__getitem__))
