"""Values that one run leaves for the next, such as a watermark."""

from collections.abc import Sequence

from gratum_cli.engine import Batches, Context, Rejected, Rejections, Scope, Step, redact
from gratum_cli.errors import Failure, UsageError
from gratum_cli.expressions.aggregates import Summary
from gratum_cli.feeds.state import Stateful
from gratum_cli.values import is_blank, show, split_pair, to_text


def remembering(texts: Sequence[str], scope: Scope) -> Step:
    summaries: dict[str, Summary] = {}
    for name, text in (split_pair(text, "NAME=AGGREGATE") for text in texts):
        if not name.isidentifier() or name in summaries:
            raise UsageError(
                f"{show(name)} cannot name a value. Give each one a word of its own, as in last=max(id)."
            )
        summaries[name] = Summary(text, scope)

    def run(batches: Batches, ctx: Context) -> Batches:
        state, has_rows = step.bound_state(), False
        for batch in batches:
            faults: Rejections = {}
            for summary in summaries.values():
                faults = summary.add(batch) | faults
            has_rows |= len(batch) > len(faults)
            yield ctx.reject(batch, dict(sorted(faults.items())))
        for name, summary in summaries.items() if has_rows else ():
            try:
                value = summary.result()
            except Rejected as rejected:
                raise Failure(f"{name}: {rejected}.") from rejected
            if redact(text := to_text(value)) != text:
                raise Failure(
                    f"{name} would put a secret, or a URL's password or query, into the state. "
                    "Remember only the part that the next run needs."
                )
            if not is_blank(value):
                state.values[name] = value

    step = Stateful(
        run,
        entries=[f"the value {name}" for name in summaries],
        needs=[field for summary in summaries.values() for field in summary.needs],
        touches=[field for summary in summaries.values() for field in summary.touches],
    )
    return step
