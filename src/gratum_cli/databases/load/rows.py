"""A load's input, kept by column in a private temporary file until all of it has come."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from gratum_cli.engine import Batch, Column
from gratum_cli.engine.profiling import Profiler
from gratum_cli.engine.spool import Spool


class SpooledRows:
    def __init__(self) -> None:
        self._spool = Spool()
        self.rows = 0
        self._profiler = Profiler(reads_text=True)
        self.types = self._profiler.types

    def add(self, batch: Batch) -> None:
        columns = batch.columns()
        spooled = {name: _Spooled(column, len(batch)) for name, column in columns.items()}
        if batch:  # before the profiler decodes anything that would be written too
            self._spool.put((batch.numbers, spooled))
            self.rows += len(batch)
        self._profiler.see(spooled)

    def __iter__(self) -> Iterator[tuple[Sequence[int], dict[str, Column]]]:
        """Each batch's row numbers and columns, as often as asked."""
        return iter(self._spool)

    def close(self) -> None:
        self._spool.close()


class _Spooled(Column):
    """A column as its JSON alone. Numbers often reach the database without being decoded."""

    def __init__(self, column: Column, size: int) -> None:
        self.json = column.json
        self.present = column.present if b"null" in self.json else b"\1" * size

    @cached_property
    def values(self) -> list[Any]:
        return self._decode()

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
