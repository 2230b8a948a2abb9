"""Steps that are spliced into a pipeline, for all of its rows or for some."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import not_

from gratum_cli.engine.batches import Batch, Lines
from gratum_cli.engine.nesting.feed import Feed
from gratum_cli.engine.pipeline import ending_with
from gratum_cli.engine.step import Batches, Context, PureMap, Scan, Step

# The batch without the rows that cannot be judged, and a mask of those that go through the steps.
Choose = Callable[[Batch, Context], tuple[Batch, bytes]]


def spliced(steps: Sequence[Step], choose: Choose | None) -> Callable[[Batches, Context], Batches]:
    """Scans keep the order of the rows. The rows of other steps come after those that went around."""
    scans = [_in_one_part(step) for step in steps if isinstance(step, Scan)]
    if len(scans) == len(steps):
        return lambda batches, ctx: _in_order(scans, choose or _all_rows, batches, ctx)
    if choose is None:
        return lambda batches, ctx: ctx.run(steps, batches)
    return lambda batches, ctx: _chain_last(steps, choose, batches, ctx)


def state_of(steps: Sequence[Step]) -> str:
    """What keeps these steps from being spread over workers, if anything does."""
    for step in steps:
        if step.patterns:
            return f"the pattern {step.patterns[0]} must see the fields of all rows"
        if not isinstance(step, PureMap) and step.settings.command == "add-step":
            return "add-step may carry state from row to row (add --stateless if its file does not)"
        if not isinstance(step, PureMap) or step.settings.on_reject or step.settings.allowance:
            return f"{step.settings.command} carries state from row to row"
    return ""


def _all_rows(batch: Batch, ctx: Context) -> tuple[Batch, bytes]:
    return batch, b"\1" * len(batch)


def _in_one_part(scan: Scan) -> Scan:
    def each(batch: Batch, ctx: Context) -> Batch:
        made = scan.each(batch, ctx)
        parts = [made] if isinstance(made, Batch) else list(made)
        return parts[0] if len(parts) == 1 else Lines.concatenated(parts, batch.origin)

    return replace(scan, each=each)


def _in_order(scans: Sequence[Scan], choose: Choose, batches: Batches, ctx: Context) -> Batches:
    waiting: deque[Batch | None] = deque()
    ready: list[Batch] = []
    with ending_with(ctx.run(scans, iter(waiting.popleft, None), keep_numbers=True)) as outputs:
        for received in batches:
            batch, chosen = choose(received, ctx)
            waiting.append(batch.keep(chosen))
            ready += [next(outputs), batch.keep(map(not_, chosen))]
            if not any(scan.is_holding() for scan in scans):
                yield _merged(ready)
                ready = []
        waiting.append(None)
        if ready := [*ready, *outputs]:
            yield _merged(ready)


def _chain_last(steps: Sequence[Step], choose: Choose, batches: Batches, ctx: Context) -> Batches:
    held: list[Batch] = []
    with Feed(lambda chosen: map(held.append, ctx.run(steps, chosen)), steps, ctx) as feed:
        for received in batches:
            batch, chosen = choose(received, ctx)
            feed.put(batch.keep(chosen))
            yield batch.keep(map(not_, chosen))
    yield from held


def _merged(parts: list[Batch]) -> Batch:
    if not any(parts[1:]):
        return parts[0]
    whole = Lines.concatenated(parts)
    return whole.take(sorted(range(len(whole)), key=whole.numbers.__getitem__))
