"""One load: the table that it needs, and its rows going in."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any

from gratum_cli.databases.adapters import Json, UnstorableValue
from gratum_cli.databases.database import Database
from gratum_cli.databases.load.choosing import wider
from gratum_cli.databases.load.defining import Definer
from gratum_cli.databases.load.rows import SpooledRows
from gratum_cli.databases.load.upsert import Upsert
from gratum_cli.databases.tables import Chunk, NewColumn, TableColumn, TableName
from gratum_cli.engine import MISSING_DATA, Batch, Batches, Column, Context
from gratum_cli.errors import Failure, UsageError
from gratum_cli.values import is_blank, nearest, show
from gratum_cli.values.data_types import Types

Write = Callable[[Iterable[Chunk]], None]
Split = Callable[[Chunk, Mapping[str, bytes]], Iterator[Chunk]]


@dataclass
class Load:
    ctx: Context
    table: TableName
    mode: str
    keys: Sequence[str]
    alter: bool
    allow_empty: bool
    types: Types
    spool: SpooledRows = field(default_factory=SpooledRows)
    _new: Mapping[str, NewColumn] = field(default_factory=dict)

    def take(self, database: Database, batches: Batches) -> None:
        """Spool the rows, and fail at the first field that the table cannot take."""
        columns, fields = self._try_target(database), 0
        for batch in batches:
            self.spool.add(_with_keys(batch, self.keys, self.ctx))
            if len(self.spool.types) > fields:
                fields = len(self._match(database, columns))
        if self.types:
            self._check_types()

    def _check_types(self) -> None:
        """Hold the values to --type, whatever the column is and however little its database checks."""
        from gratum_cli.formats.parquet.arrays import strict_array
        from gratum_cli.formats.parquet.types import to_arrow

        for numbers, columns in self.spool:
            for name in self.types.keys() & columns.keys():
                kind = to_arrow(self.types[name], self.spool.types[name])
                strict_array(columns[name], name, kind, numbers, self.types[name])

    def _try_target(self, database: Database) -> list[TableColumn] | None:
        """Fail before any row is read, where that can be known. Gives the columns that the table has."""
        database.check_name(self.table.name)
        database.check_writable()
        if not database.exists():
            return None
        with database.connected():
            return database.columns(self.table)

    def _match(self, database: Database, columns: list[TableColumn] | None) -> dict[str, TableColumn | None]:
        """The column for each field, or None where it needs a new one."""
        fields = self.spool.types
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
        matches = self._match(database, columns)
        definer = Definer(database, self.table, self.keys, self.spool, self.types, self.ctx)
        if not self.spool.rows and not any(map(definer.told_type, matches)):
            if columns is None:
                self.ctx.note(f"no rows came, so {self.table} was not made")
            return
        new = self._new = {name: definer.new_column(name) for name, column in matches.items() if not column}
        definer.widen({name: column for name, column in matches.items() if column}, self.alter)
        if columns is not None:
            database.add_columns(self.table, new)
        elif new:
            database.create_table(self.table, new, [key for key in self.keys if key in new])
        else:
            raise Failure(f"the rows have no fields, so {self.table} cannot be made.")
        if self.keys:
            database.index_for_upsert(self.table, [getattr(matches[key], "name", key) for key in self.keys])

    def fill(self, database: Database) -> None:
        columns = database.columns(self.table)
        if columns is None:
            return
        if self.mode == "replace":
            self._empty(database)
        if not self.spool.rows:
            return
        targets = {name: column for name, column in self._match(database, columns).items() if column}
        for name, column in list(targets.items()):
            if column.generated and name not in self.keys:
                self.ctx.note(f"{self.table} computes {column.name} itself, so that field was not loaded")
                del targets[name]
            elif self._is_json(name, column):
                targets[name] = column._replace(adapter=database.json_adapter(column.adapter))
        if self.keys:
            upsert = Upsert(database, self.table, targets.values(), [targets[key].name for key in self.keys])
            self._write(database, upsert.write, partial(self._chunks, targets, upsert.merged))
            upsert.end()
        else:
            self._write(database, partial(database.insert, self.table), partial(self._chunks, targets, _runs))
        for sequence in database.advance_sequences(self.table, [column.name for column in targets.values()]):
            self.ctx.note(
                f"you may not move {sequence} past the loaded ids, so it may give one of them again"
            )

    def _is_json(self, name: str, column: TableColumn) -> bool:
        """Whether a JSON column is copied to one, so that its strings are JSON's own. MariaDB's seem text."""
        known = self.ctx.types().get(name)
        is_json = isinstance(column.adapter, Json) or (name in self._new and self._new[name].spelt == "JSON")
        return is_json and known is not None and known.name == "json"

    def _empty(self, database: Database) -> None:
        if not database.has_rows(self.table):
            return
        if not self.spool.rows and not self.allow_empty:
            self.ctx.outputs.refuse_empty(str(self.table))
        for other in database.changed_by_emptying(self.table):
            raise Failure(
                f"emptying {self.table} would change the rows of {other} too, by its foreign key. "
                f"Use --mode upsert, or empty {other} first."
            )
        database.delete_rows(self.table)
        if database.has_policies(self.table) and database.has_rows(self.table):
            raise Failure(f"a row-level security policy of {self.table} forbids deleting some of its rows.")

    def _chunks(self, targets: Mapping[str, TableColumn], split: Split) -> Iterator[Chunk]:
        for numbers, columns in self.spool:
            chunk = Chunk({}, numbers)
            sparse = {}  # where an absent field is not the same as null
            for name, target in targets.items():
                if column := columns.get(name):
                    chunk.columns[target.name] = self._fitted(name, column, target, numbers)
                    if 0 in column.present and (self.keys or target.has_default):
                        sparse[target.name] = column.present
            yield from split(chunk, sparse)

    def _fitted(self, name: str, column: Column, target: TableColumn, numbers: Sequence[int]) -> list[Any]:
        try:
            return target.adapter.fit(column)
        except UnstorableValue as error:
            kind = f"{target.adapter.declared} column".strip()
            may_widen = not self.alter and target.type and wider(target.type, self.spool.types[name])
            raise Failure(
                f"row {numbers[error.index]}: {name} is {show(column.exact[error.index])}, "
                f"which the {kind} of {self.table} {error}.{' --alter widens it.' * bool(may_widen)}"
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


def _with_keys(batch: Batch, keys: Sequence[str], ctx: Context) -> Batch:
    for key in keys:
        values = batch.named(key).values
        if None in values or "" in values:
            if batch.has(key) and key not in batch.columns():
                raise UsageError(f"the key {key} is inside an object. Put flatten before this step.")
            batch = ctx.keep(
                batch, [not is_blank(v) for v in values], f"the key {key} is blank", MISSING_DATA
            )
    return batch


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
