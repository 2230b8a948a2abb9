"""What the commands that change the shape of whole rows share."""

from collections.abc import Callable

from gratum_cli.engine import Batch
from gratum_cli.errors import Failure
from gratum_cli.values import Row


def reshaped(batch: Batch, rows: list[Row], reshape: Callable[[Row], Row]) -> Batch:
    """The batch with what `reshape` makes of these rows of it. A failure names its row."""
    made: list[Row] = []
    try:
        for row in rows:
            made.append(reshape(row))
    except Failure as failure:
        raise type(failure)(f"row {batch.numbers[len(made)]}: {failure}") from failure
    return batch.with_rows(made)
