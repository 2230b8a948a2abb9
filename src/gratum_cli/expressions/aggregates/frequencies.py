"""How often each value comes."""

from collections.abc import Sequence

from gratum_cli.engine import Batches, Context, Scope, Step, Table
from gratum_cli.errors import UsageError
from gratum_cli.expressions.aggregates.aggregate import parse_aggregates
from gratum_cli.expressions.aggregates.grouping import Grouping
from gratum_cli.expressions.aggregates.steps import after_all_rows
from gratum_cli.values.decimals import divide, rounded, settle


def frequencies(fields: Sequence[str], scope: Scope) -> Step:
    """The commonest first, and equal counts in first-seen order."""
    for name in {"count", "percent"}.intersection(fields):
        raise UsageError(
            f"the result's {name} would overwrite that field. Put rename-fields {name}=value first."
        )
    grouping = Grouping(fields, parse_aggregates(["count=count()"], scope))

    def tables(ctx: Context) -> Batches:
        counts = grouping.results(range(len(grouping)), grouping.keys)[0]["count"].values
        total = sum(counts)
        percents = {count: settle(rounded(divide(100 * count, total), 2)) for count in set(counts)}
        columns = grouping.keys | {"count": counts, "percent": list(map(percents.get, counts))}
        order = sorted(range(len(counts)), key=counts.__getitem__, reverse=True)
        for some in grouping.slices():
            groups = order[some.start : some.stop]
            yield Table({name: list(map(values.__getitem__, groups)) for name, values in columns.items()})

    return after_all_rows(grouping, tables)
