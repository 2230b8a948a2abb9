from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Batches, Context, Gather, Lines, Scope, Step
from gratum_cli.errors import Failure, UsageError
from gratum_cli.expressions import Expression
from gratum_cli.expressions.aggregates import HELP, Grouping, parse_aggregates
from gratum_cli.expressions.script import Script
from gratum_cli.values import to_json_value


@command(
    example="gratum csv orders.csv | gratum reduce 'total=sum(amount)' 'typical=median(amount)'",
    holds="a result for each aggregate; values for median, percentile, distinct and list",
    known_as=["fold", "sum", "total"],
)
def reduce(
    scope: Scope,
    texts: Annotated[list[str] | None, Argument(metavar="[AGGREGATE...]", help=HELP), Role.CODE] = None,
    init: Annotated[
        str | None,
        Option(metavar="EXPR", help="The dict acc before the first row; empty unless given."),
        Role.CODE,
    ] = None,
    code: Annotated[
        str | None, Option("--step", metavar="CODE", help="Python that changes acc for each row."), Role.CODE
    ] = None,
) -> Step:
    """Give one row for the whole stream."""
    if code is not None and not texts:
        return _folding(scope, "{}" if init is None else init, code)
    if not texts or code is not None or init is not None:
        raise UsageError("give either aggregates, as in 'total=sum(amount)', or --init EXPR --step CODE.")
    grouping = Grouping([], parse_aggregates(texts, scope))

    def run(batches: Batches, ctx: Context) -> Batches:
        for batch in batches:
            grouping.add(batch, ctx)
        yield from grouping.tables()

    return Gather(run, needs=grouping.needs, touches=grouping.touches)


def _folding(scope: Scope, init: str, code: str) -> Step:
    # Assigned by the script, so that acc may hold sets and the like until the end.
    before = f"acc = ({Expression(init, scope).text}\n)"
    script = Script(scope, code, before=before, own={"acc": None})

    def run(batches: Batches, ctx: Context) -> Batches:
        script.begin()
        if not isinstance(script.names["acc"], dict):
            raise UsageError('--init must give a dict, as {"total": 0} does.')
        for batch in batches:
            for row, position in zip(script.rows(batch), batch.numbers):
                try:
                    script.step(row, position)
                except Exception as error:  # acc may hold a part of this row, so no total can be trusted
                    reason = script.explain(error, row).reason
                    raise Failure(
                        f"row {position}: {reason}. To leave out such rows, put filter before reduce."
                    ) from error
        if not isinstance(acc := script.names["acc"], dict):
            raise UsageError('--step must leave acc a dict. Change its items, as in acc["total"] += amount.')
        try:
            result = Lines.of([to_json_value(acc)])
        except (TypeError, ValueError) as error:
            raise Failure(f"acc cannot be written as a row: {error}.") from error
        yield result

    return Gather(run, needs=script.needs, touches=script.touches)
