"""One load: the table that it needs, and its rows going in."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any

from gratum_cli.databases.column_types import Unfit
from gratum_cli.databases.database import Database
from gratum_cli.databases.spool import Spool
from gratum_cli.databases.tables import Chunk, TableColumn, TableName
from gratum_cli.databases.upsert import merged, upserting
from gratum_cli.engine.batches import Column
from gratum_cli.engine.context import Context
from gratum_cli.engine.errors import Failure
from gratum_cli.engine.fields import nearest
from gratum_cli.engine.values import show

Write = Callable[[Iterable[Chunk]], None]


@dataclass
class Load:
    ctx: Context
    table: TableName
    mode: str
    keys: Sequence[str]
    alter: bool
    allow_empty: bool
    spool: Spool = field(default_factory=Spool)

    def try_target(self, database: Database) -> list[TableColumn] | None:
        """Fail before any row is read, where that can be known. Gives the columns that the table has."""
        database.check_name(self.table.name)
        database.check_writable()
        if not database.exists():
            return None
        with database.connected():
            return database.columns(self.table)

    def match(self, database: Database, columns: list[TableColumn] | None) -> dict[str, TableColumn | None]:
        """The column for each field, or None where it needs a new one."""
        fields = self.spool.profiles
        exact = {column.name: column for column in columns or ()}
        folded = {name.lower(): column for name, column in exact.items() if name not in fields}
        matches = {name: exact.get(name) or folded.get(name.lower()) for name in fields}
        taken: dict[str, str] = {}
        for name, column in matches.items():
            if not column:
                database.check_name(name)
            target = column.name if column else name
            if (other := taken.setdefault(target.lower() if database.ignores_case else target, name)) != name:
                raise Failure(
                    f"the fields {show(other)} and {show(name)} differ only in case, so they would be "
                    "one column. Rename one with rename-fields."
                )
            if columns is not None and not column and not self.alter:
                hint = f"Did you mean {show(near)}? " if (near := nearest(name, exact)) else ""
                raise Failure(f"{self.table} has no column {show(name)}. {hint}--alter adds new columns.")
        return matches

    def define(self, database: Database) -> None:
        """Create the table, or add the columns that it lacks."""
        columns = database.columns(self.table)
        matches, new = self.match(database, columns), {}
        for name, column in matches.items():
            if not column:
                profile = self.spool.profiles[name]
                new[name] = database.type_for(profile, len(self.keys) * (name in self.keys))
                if "TEXT" in new[name] and profile.kinds & {"integer", "decimal", "boolean"}:
                    self.ctx.note(f"{name} is a text column, since no other type holds all its values")
        if columns is not None:
            database.add_columns(self.table, new)
        elif new:
            database.create_table(self.table, new, [key for key in self.keys if key in new])
        elif self.spool.rows:
            raise Failure(f"the rows have no fields, so {self.table} cannot be made.")
        else:
            self.ctx.note(f"no rows came, so {self.table} was not made")
        if self.keys and self.spool.rows:
            database.index_for_upsert(self.table, [getattr(matches[key], "name", key) for key in self.keys])

    def fill(self, database: Database) -> None:
        columns = database.columns(self.table)
        if columns is None:
            return
        if self.mode == "replace":
            self._empty(database)
        if not self.spool.rows:
            return
        targets = {name: column for name, column in self.match(database, columns).items() if column}
        names, keys = [column.name for column in targets.values()], [targets[key].name for key in self.keys]
        appending = nullcontext(partial(database.insert, self.table))
        with upserting(database, self.table, names, keys) if keys else appending as write:
            self._write(database, write, lambda: self._chunks(targets, keys))

    def _empty(self, database: Database) -> None:
        if not database.has_rows(self.table):
            return
        if not self.spool.rows and not self.allow_empty:
            self.ctx.refuse_empty(str(self.table))
        with database.inspector() as inspector:
            referring = inspector.get_multi_foreign_keys(self.table.schema)
        for (schema, name), keys in referring.items():
            other = TableName(name, schema)
            if name != self.table.name and any(map(self._cascades, keys)) and database.has_rows(other):
                raise Failure(
                    f"emptying {self.table} would change the rows of {other} too, by its foreign key. "
                    f"Use --mode upsert, or empty {other} first."
                )
        database.delete_rows(self.table)

    def _cascades(self, key: Mapping[str, Any]) -> bool:
        action = key.get("options", {}).get("ondelete", "").upper()
        referred: str = key["referred_table"]
        return referred.lower() == self.table.name.lower() and action.startswith(("CASCADE", "SET"))

    def _chunks(self, targets: Mapping[str, TableColumn], keys: Sequence[str]) -> Iterator[Chunk]:
        for numbers, columns in self.spool:
            chunk = Chunk({}, numbers)
            sparse = {}  # where an absent field is not the same as null
            for name, target in targets.items():
                if column := columns.get(name):
                    chunk.columns[target.name] = self._fitted(name, column, target, numbers)
                    if 0 in column.present and (keys or target.has_default):
                        sparse[target.name] = column.present
            yield from merged(chunk, sparse, keys) if keys else _runs(chunk, sparse)

    def _fitted(self, name: str, column: Column, target: TableColumn, numbers: Sequence[int]) -> list[Any]:
        try:
            return target.type.fit(column)
        except Unfit as unfit:
            kind = f"{target.type.declared} column".strip()
            raise Failure(
                f"row {numbers[unfit.index]}: {name} is {show(column.exact[unfit.index])}, "
                f"which the {kind} of {self.table} {unfit}."
            ) from None

    def _write(self, database: Database, write: Write, chunks: Callable[[], Iterator[Chunk]]) -> None:
        """At full speed; and after a refusal once more in small parts, to find its row."""
        before = database.connection.begin_nested()
        try:
            write(chunks())
        except database.errors as error:
            with suppress(*database.errors):  # the connection or the transaction may be gone
                before.rollback()
                for chunk in chunks() if database.is_refusal(error) else ():
                    self._find_refused(database, write, chunk)
            raise
        before.commit()

    def _find_refused(self, database: Database, write: Write, chunk: Chunk) -> None:
        try:
            with database.connection.begin_nested():
                write([chunk])
        except database.errors as error:
            if not database.is_refusal(error):
                raise
            if (size := len(chunk.numbers)) == 1:
                reason = database.reason(error)
                raise Failure(f"row {chunk.numbers[0]}: {self.table} refused it: {reason}.") from error
            self._find_refused(database, write, chunk.part(0, size // 2))
            self._find_refused(database, write, chunk.part(size // 2, size))


def _runs(chunk: Chunk, sparse: Mapping[str, bytes]) -> Iterator[Chunk]:
    """Each run of rows without the columns that it lacks, so that their defaults apply."""
    if not sparse:
        yield chunk
    start = 0
    for flags, alike in groupby(zip(*sparse.values())):
        part = chunk.part(start, start + len(list(alike)))
        for name, present in zip(sparse, flags):
            if not present:
                del part.columns[name]
        start += len(part.numbers)
        yield part
