"""A load's input, kept by column in a private temporary file until all of it has come."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from gratum_cli.engine import Batch, Column, Rejection, Table
from gratum_cli.engine.batches.column import Unpacked
from gratum_cli.engine.profiling import Profiler
from gratum_cli.engine.spool import Spool

Rows = tuple[Sequence[int], dict[str, Column]]  # a batch's row numbers and columns


class SpooledRows:
    """Iterating gives the rows that have not been refused."""

    def __init__(self) -> None:
        self.rows = 0
        self.refused: dict[int, Rejection] = {}  # by row number
        self._spool, self._received = Spool(), Spool()
        self._profiler = Profiler(reads_text=True, depth=1, settles=True)
        self.types = self._profiler.types

    def add(self, batch: Batch, may_refuse: bool) -> None:
        spooled = {name: _Spooled(column, len(batch)) for name, column in batch.columns().items()}
        if batch:  # before the profiler decodes anything that would be written too
            self._spool.put((batch.numbers, spooled))
            if may_refuse:  # columns do not tell in which order each row had its fields
                self._received.put(batch)
            self.rows += len(batch)
        self._profiler.see(spooled)

    def __iter__(self) -> Iterator[Rows]:
        return (self.unrefused(numbers, columns) for numbers, columns in self._spool)

    def unrefused(self, numbers: Sequence[int], columns: dict[str, Column]) -> Rows:
        if not self.refused or self.refused.keys().isdisjoint(numbers):
            return numbers, columns
        rest = Table(columns, numbers).keep(number not in self.refused for number in numbers)
        return rest.numbers, rest.columns()

    def refusals(self) -> Iterator[tuple[Batch, dict[int, Rejection]]]:
        """The batches that have refused rows, as they came."""
        for batch in self._received if self.refused else ():
            if found := {at: self.refused[n] for at, n in enumerate(batch.numbers) if n in self.refused}:
                yield batch, found

    def close(self) -> None:
        self._spool.close()
        self._received.close()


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
