"""A load's input, kept by column in a private temporary file until all of it has come."""

import pickle
import tempfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from gratum_cli.databases.profile import Profile
from gratum_cli.engine.batches import Batch, Column


class Spool:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._batches = 0
        self.rows = 0
        self.profiles: dict[str, Profile] = {}

    def add(self, batch: Batch) -> None:
        columns = batch.columns()
        for name, column in columns.items():
            self.profiles.setdefault(name, Profile()).see(column)
        if batch:
            pickle.dump(
                (batch.numbers, {name: _Spooled(column) for name, column in columns.items()}), self._file
            )
            self._batches += 1
            self.rows += len(batch)

    def __iter__(self) -> Iterator[tuple[Sequence[int], dict[str, Column]]]:
        """Each batch's row numbers and columns."""
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._batches))

    def close(self) -> None:
        self._file.close()


class _Spooled(Column):
    def __init__(self, column: Column) -> None:
        self.json, self.kinds = column.json, column.kinds
        self.present = column.present if type(None) in self.kinds else b"\1" * len(column.values)

    @cached_property
    def values(self) -> list[Any]:
        return self._decode()
