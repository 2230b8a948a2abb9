from typing import Annotated

from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.engine import Batch, Context, Fold, Scope, Step, Table
from gratum_cli.engine.passing import keeps_only
from gratum_cli.values import parse_fields


@command(
    example="gratum csv orders.csv | gratum count status",
    holds="a count for each different value",
    known_as=["wc", "length", "frequency", "freq", "count-distinct", "value-counts", "tally"],
)
def count(
    scope: Scope,
    keys: Annotated[
        str | None, Argument(metavar="[FIELDS]", help="Count the rows for each of their values."), Role.FIELDS
    ] = None,
) -> Step:
    """Give the number of rows, or how often each value comes.

    With FIELDS, each row has count and percent, and the commonest comes first.
    """
    if keys is not None:
        from gratum_cli.expressions.aggregates.frequencies import frequencies

        fields = parse_fields(keys)
        return frequencies(fields, scope).passing(keeps_only(fields))

    counted = _Counted()
    return Fold(counted, lambda ctx: [Table({"count": [counted.rows]})])


class _Counted:
    rows = 0

    def __len__(self) -> int:
        return 1

    def add(self, batch: Batch, ctx: Context) -> None:
        self.rows += len(batch)

    def release(self) -> int:
        rows, self.rows = self.rows, 0
        return rows

    def merge(self, later: int) -> None:
        self.rows += later
