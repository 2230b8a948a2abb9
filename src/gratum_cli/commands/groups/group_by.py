from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Batches, Context, Gather, Lines, Scope, Step, Table
from gratum_cli.errors import UsageError
from gratum_cli.expressions.aggregates import HELP, Grouping, parse_aggregates
from gratum_cli.expressions.aggregates.functions import List
from gratum_cli.expressions.aggregates.labels import labels
from gratum_cli.values import Row, parse_fields


@command(
    example="gratum csv orders.csv | gratum group-by city 'total=sum(amount)' 'orders=count()'",
    holds="a result for each group; values for median, percentile, distinct and list; else all rows",
    known_as=["groupby", "group", "aggregate", "stats1", "summarize"],
)
def group_by(
    scope: Scope,
    keys: Annotated[
        str, Argument(metavar="FIELDS", help="Rows with the same values here are a group."), Role.FIELDS
    ],
    texts: Annotated[list[str] | None, Argument(metavar="[AGGREGATE...]", help=HELP), Role.CODE] = None,
    tree: Annotated[bool, Option("--tree", help="Give one row, nested by key.")] = False,
) -> Step:
    """Give a row for each group, with its aggregates.

    With no aggregate, a group's rows are listed in the field rows. Groups come in first-seen order.
    """
    fields = parse_fields(keys)
    grouping = Grouping(fields, parse_aggregates(texts or (), scope, () if tree else fields))
    if "rows" in fields and not (texts or tree):
        raise UsageError("a group's rows would overwrite the key rows. Rename it, or give an aggregate.")

    def aggregating(batches: Batches, ctx: Context) -> Batches:
        for batch in batches:
            grouping.add(batch, ctx)
        if tree:
            yield _tree(grouping, Table(grouping.results(range(len(grouping)))).raw_rows())
        else:
            yield from grouping.tables()

    def listing(batches: Batches, ctx: Context) -> Batches:
        members = List()
        for batch in batches:
            members.hold(grouping.number(batch), batch.lines())
        if tree:
            yield _tree(grouping, _arrays(members.results(range(len(grouping)))))
        else:
            for groups in grouping.slices():
                yield Table(grouping.keys_of(groups) | {"rows": _arrays(members.results(groups))})

    return Gather(aggregating if texts else listing, needs=grouping.needs, touches=grouping.touches)


def _arrays(groups: list[list[bytes]]) -> list[Any]:
    """The lines of each group as one JSON array."""
    return [msgspec.Raw(b"[%b]" % b",".join(map(bytes.strip, lines))) for lines in groups]


def _tree(grouping: Grouping, leaves: Sequence[Any]) -> Lines:
    root: Row = {}
    levels = [labels(field, values) for field, values in grouping.keys.items()]
    for (*parents, name), leaf in zip(zip(*levels), leaves):
        node = root
        for parent in parents:
            node = node.setdefault(parent, {})
        node[name] = leaf
    return Lines.of([root])
