"""A load's input, kept by column in a private temporary file until all of it has come."""

from functools import cached_property

from gratum_cli.engine import Batch, Column
from gratum_cli.engine.batches.column import Unpacked
from gratum_cli.engine.profiling import Profiler
from gratum_cli.engine.spool import Spool


class SpooledRows(Spool):
    """Its items are each batch's row numbers and columns."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = 0
        self._profiler = Profiler(reads_text=True, depth=1, settles=True)
        self.types = self._profiler.types

    def add(self, batch: Batch) -> None:
        spooled = {name: _Spooled(column, len(batch)) for name, column in batch.columns().items()}
        if batch:  # before the profiler decodes anything that would be written too
            self.put((batch.numbers, spooled))
            self.rows += len(batch)
        self._profiler.see(spooled)


class _Spooled(Unpacked):
    """A column as its JSON alone. Numbers often reach the database without being decoded."""

    def __init__(self, column: Column, size: int) -> None:
        super().__init__(column.json, column.present if b"null" in column.json else b"\1" * size)

    @cached_property
    def kinds(self) -> frozenset[type]:
        if b'"' not in self.json:
            marks = self.json[1:-1].translate(None, b"0123456789,-")
            if not marks.translate(None, b".nul"):
                points, nulls = marks.count(b"."), marks.count(b"n")
                whole = len(self.present) - points - nulls
                counts: dict[type, int] = {float: points, type(None): nulls, int: whole}
                return frozenset(kind for kind, count in counts.items() if count)
        return frozenset(map(type, self.values))
