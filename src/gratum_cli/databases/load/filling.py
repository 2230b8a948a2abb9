"""Writes a load's rows into a table that has their columns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

from gratum_cli.databases.adapters import UnstorableValue
from gratum_cli.databases.database import Database
from gratum_cli.databases.load.choosing import wider
from gratum_cli.databases.load.refusals import culprits, refusal
from gratum_cli.databases.load.rows import SpooledRows
from gratum_cli.databases.load.upsert import Upsert
from gratum_cli.databases.tables import Chunk, TableColumn, TableName
from gratum_cli.engine import INVALID_FORMAT, RUNTIME_ERROR, Column, Rejection
from gratum_cli.errors import Failure
from gratum_cli.values import show

Sparse = Mapping[str, bytes]  # which rows have each column, where an absent field is not the same as null


@dataclass
class Filler:
    database: Database
    table: TableName
    targets: Mapping[str, TableColumn]  # by field
    spool: SpooledRows
    upsert: Upsert | None
    alter: bool
    may_refuse: bool  # otherwise the first refused row fails the load

    def fill(self) -> None:
        """At full speed; and after a refusal once more in small parts, to find its rows."""
        if (reason := self._attempt(self._chunks())) is None:
            return
        for chunk, sparse in self._chunks():
            for at, why in culprits(len(chunk.numbers), partial(self._attempt_part, chunk, sparse)):
                self._refuse(chunk.numbers[at], Rejection(RUNTIME_ERROR, f"{self.table} refused it: {why}"))
        if not self.may_refuse:
            raise Failure(f"{self.database.label}: {reason}.")

    def _refuse(self, number: int, rejection: Rejection) -> None:
        if not self.may_refuse:
            raise Failure(f"row {number}: {rejection.reason}.")
        self.spool.refused[number] = rejection

    def _attempt_part(self, chunk: Chunk, sparse: Sparse, rows: slice) -> str | None:
        return self._attempt([(chunk.part(rows), {name: flags[rows] for name, flags in sparse.items()})])

    def _attempt(self, chunks: Iterable[tuple[Chunk, Sparse]]) -> str | None:
        database, upsert = self.database, self.upsert
        split = upsert.merged if upsert else _runs
        insert: Callable[[Iterable[Chunk]], None] = (
            upsert.write if upsert else partial(database.insert, self.table)
        )

        def write() -> None:
            with database.checking_own_deferred(self.table) if self.may_refuse else nullcontext():
                insert(part for chunk, sparse in chunks for part in split(chunk, sparse))

        return refusal(database, write)

    def _chunks(self) -> Iterator[tuple[Chunk, Sparse]]:
        for numbers, columns in self.spool:
            try:
                fitted = self._fitted(columns)
            except UnstorableValue:
                self._refuse_unstorable(numbers, columns)
                numbers, columns = self.spool.unrefused(numbers, columns)
                fitted = self._fitted(columns)
            sparse = {
                target.name: columns[name].present
                for name, target in self.targets.items()
                if name in columns and (self.upsert or target.has_default) and 0 in columns[name].present
            }
            if numbers:
                yield Chunk(fitted, numbers), sparse

    def _fitted(self, columns: Mapping[str, Column]) -> dict[str, Sequence[Any]]:
        return {
            target.name: target.adapter.fit(columns[name])
            for name, target in self.targets.items()
            if name in columns
        }

    def _refuse_unstorable(self, numbers: Sequence[int], columns: Mapping[str, Column]) -> None:
        for name in filter(columns.__contains__, self.targets):
            for at, why in culprits(len(numbers), partial(self._why_unstorable, name, columns[name])):
                self._refuse(numbers[at], Rejection(INVALID_FORMAT, why))

    def _why_unstorable(self, name: str, column: Column, rows: slice) -> str | None:
        target, values = self.targets[name], column.exact[rows]
        try:
            target.adapter.fit(Column(values))
        except UnstorableValue as error:
            kind = f"{target.adapter.declared} column".strip()
            may_widen = not self.alter and target.type and wider(target.type, self.spool.types[name])
            return (
                f"{name} is {show(values[error.index])}, which the {kind} of {self.table} {error}"
                + ". --alter widens it" * bool(may_widen)
            )
        return None


def _runs(chunk: Chunk, sparse: Sparse) -> Iterator[Chunk]:
    """Each run of rows without the columns that it lacks, so that their defaults apply."""
    if not sparse:
        yield chunk
    start = 0
    for flags, alike in groupby(zip(*sparse.values())):
        part = chunk.part(slice(start, start + len(list(alike))))
        for name, present in zip(sparse, flags):
            if not present:
                del part.columns[name]
        start += len(part.numbers)
        yield part
