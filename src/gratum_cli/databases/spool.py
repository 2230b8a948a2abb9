"""A load's input, kept by column in a private temporary file until all of it has come."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from gratum_cli.databases.profile import Profile
from gratum_cli.engine.batches import Batch, Column
from gratum_cli.engine.spill import Spill


class Spool(Spill):
    def __init__(self) -> None:
        super().__init__()
        self.rows = 0
        self.profiles: dict[str, Profile] = {}

    def add(self, batch: Batch) -> None:
        columns = batch.columns()
        for name, column in columns.items():
            self.profiles.setdefault(name, Profile()).see(column)
        if batch:
            self._write((batch.numbers, {name: _Spooled(column) for name, column in columns.items()}))
            self.rows += len(batch)

    def __iter__(self) -> Iterator[tuple[Sequence[int], dict[str, Column]]]:
        """Each batch's row numbers and columns, as often as asked."""
        return self._read(0, self._end)


class _Spooled(Column):
    def __init__(self, column: Column) -> None:
        self.json, self.kinds = column.json, column.kinds
        self.present = column.present if type(None) in self.kinds else b"\1" * len(column.values)

    @cached_property
    def values(self) -> list[Any]:
        return self._decode()
