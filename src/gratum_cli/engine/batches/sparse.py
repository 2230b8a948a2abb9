"""Rows that each have few of many fields, for which a full column of each field would be mostly gaps."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import Column
from gratum_cli.engine.batches.lines import Lines
from gratum_cli.values import Row


def is_sparse(batch: Batch) -> bool:
    head = batch.take(range(min(len(batch), 50))).raw_rows() if isinstance(batch, Lines) else []
    return len(set(chain.from_iterable(head))) * len(head) > 3 * sum(map(len, head))


def gapless_columns(rows: Iterable[Row]) -> dict[str, Column]:
    """Columns that leave out the rows that lack their field."""
    cells = defaultdict(list)
    for row in rows:
        for name, cell in row.items():
            cells[name].append(cell)
    return {name: Column(found) for name, found in cells.items()}
