"""A batch is some rows behind one interface, held as JSON `Lines` or as a `Table` of columns."""

from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import ABSENT, Column
from gratum_cli.engine.batches.lines import BATCH_ROWS, Lines, batches_of
from gratum_cli.engine.batches.selection import Selection
from gratum_cli.engine.batches.table import Table

__all__ = ["ABSENT", "BATCH_ROWS", "Batch", "Column", "Lines", "Selection", "Table", "batches_of"]
