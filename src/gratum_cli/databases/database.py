"""A database's tables: what they hold, and how to make and fill them. Dialects add what is special."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from secrets import token_hex
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import SAWarning

from gratum_cli.databases import adapters
from gratum_cli.databases.session import Session
from gratum_cli.databases.statement import Statement
from gratum_cli.databases.tables import OPEN, Chunk, NewColumn, TableColumn, TableName
from gratum_cli.errors import Failure
from gratum_cli.values import show
from gratum_cli.values.column_types import ColumnType
from gratum_cli.values.data_types import TEXT, DataType


class Database(Session):
    ignores_case = True  # in the names of columns
    has_infinity = False  # and NaN, among its numbers and dates

    def __init__(self, url: sa.URL, timeout: float) -> None:
        super().__init__(url, timeout)
        self._lent_indexes: list[str] = []
        self._scratches: dict[TableName, str] = {}  # and the query that each was made from

    def commit(self) -> None:
        while self._scratches:
            self.drop_scratch(self._scratches.popitem()[0])
        while self._lent_indexes:
            self.run(self._lent_indexes.pop())
        self.connection.commit()

    def quote(self, name: str | TableName) -> str:
        if isinstance(name, TableName):
            return ".".join(self.quote(part) for part in (name.schema, name.name) if part)
        marks = self.engine.dialect.identifier_preparer
        return (
            marks.initial_quote + name.replace(marks.final_quote, marks.final_quote * 2) + marks.final_quote
        )

    def check_name(self, name: str) -> None:
        if not name or "\0" in name:
            raise Failure(f"{show(name)} cannot name a column. Rename it with rename-fields.")

    @contextmanager
    def inspector(self) -> Iterator[sa.Inspector]:
        with warnings.catch_warnings(action="ignore", category=SAWarning):  # about types that it lacks
            yield sa.inspect(self.connection)

    def has_table(self, table: TableName) -> bool:
        return sa.inspect(self.connection).has_table(*table)

    def columns(self, table: TableName) -> list[TableColumn] | None:
        """None if there is no such table."""
        if not self.has_table(table):
            return None
        with self.inspector() as inspector:
            return [
                TableColumn(
                    found["name"],
                    self.adapter_for(found["type"], required=not found["nullable"]),
                    found["default"] is not None or "identity" in found,
                    generated="computed" in found,
                    is_open=found.get("comment") == OPEN,
                )
                for found in inspector.get_columns(*table)
            ]

    def adapter_for(self, found: Any, required: bool) -> adapters.Adapter:
        declared = self.spell_type(found)
        if isinstance(found, sa.String):
            return adapters.Text(declared, found.length)
        if isinstance(found, sa.Boolean):
            return adapters.Boolean(declared)
        if isinstance(found, sa.Integer):
            return adapters.Whole(declared)
        if isinstance(found, sa.Float):
            return adapters.Double(declared, single=declared.startswith(("REAL", "FLOAT")))
        if isinstance(found, sa.Numeric):
            return adapters.Exact(declared, found.scale or (0 if found.precision else None))
        if isinstance(found, sa.JSON):
            return adapters.Json(declared, required)
        if isinstance(found, sa.Date):
            return adapters.Moment(declared)
        if isinstance(found, sa.DateTime):
            return adapters.Moment(declared, self.second_places(found), found.timezone)
        if isinstance(found, sa.Time) and not found.timezone:
            return adapters.TimeOfDay(declared, self.second_places(found))
        if "BLOB" in declared or "BINARY" in declared or isinstance(found, sa.LargeBinary):
            return adapters.Binary(declared)
        return adapters.Adapter(declared)

    def second_places(self, found: Any) -> int:
        places = getattr(found, "precision", None)
        return 6 if places is None else int(places)

    def spell_type(self, kind: Any) -> str:
        return "" if isinstance(kind, sa.types.NullType) else str(kind.compile(self.engine.dialect))

    def type_for(
        self, wanted: DataType | None, values: ColumnType, key_columns: int = 0, is_told: bool = False
    ) -> str:
        """The type of a new column, which may be one of several in the key.

        The values decide what `wanted` leaves open. It `is_told` unless they alone chose it.
        """
        wanted, numbers = wanted or TEXT, values.precision
        if wanted.name == "integer":
            return self.spell_type(sa.BigInteger())
        if wanted.name in ("unsigned", "decimal", "float") and numbers.digits <= 38:
            return self.spell_type(sa.Numeric(38, max(numbers.places, wanted.places or 0)))
        if wanted.name == "boolean":
            return self.spell_type(sa.Boolean())
        return self.spell_type(sa.String(255) if key_columns else sa.Text())

    def json_adapter(self, column: adapters.Adapter) -> adapters.Adapter:
        """For the values of a JSON column that is copied to this one."""
        kind = type(column) if isinstance(column, adapters.Json) else adapters.Json
        return kind(column.declared, getattr(column, "required", False), literal=True)

    def create_table(self, table: TableName, columns: Mapping[str, NewColumn], keys: Sequence[str]) -> None:
        self.run(f"CREATE TABLE {self.quote(table)} ({self.definition(columns, keys)})")

    def definition(self, columns: Mapping[str, NewColumn], keys: Sequence[str]) -> str:
        parts = [self.column_definition(name, column) for name, column in columns.items()]
        return ", ".join(parts + [f"PRIMARY KEY ({self.listed(keys)})"] * bool(keys))

    def column_definition(self, name: str, column: NewColumn) -> str:
        return f"{self.quote(name)} {column.spelt}".rstrip()

    def change_type(self, table: TableName, column: TableColumn, spelt: str) -> bool:
        """Widen a column, if that can be done. Only a dialect that gives its columns a `type` is asked to."""
        raise NotImplementedError

    def give_type(self, table: TableName, column: TableColumn, new: NewColumn) -> None:
        """Likewise, for an open text column that has only blanks."""
        raise NotImplementedError

    def has_text(self, table: TableName, name: str) -> bool:
        filled = f"char_length({self.quote(name)}) > 0"
        return bool(self.run(f"SELECT 1 FROM {self.quote(table)} WHERE {filled} LIMIT 1").all())

    def listed(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.quote, names))

    def add_columns(self, table: TableName, columns: Mapping[str, NewColumn]) -> None:
        for name, column in columns.items():
            self.run(f"ALTER TABLE {self.quote(table)} ADD {self.column_definition(name, column)}")

    def begin_load(self) -> None:
        self.begin()

    def close(self) -> None:
        self._lent_indexes, self._scratches = [], {}
        super().close()

    @contextmanager
    def checking_own_deferred(self, table: TableName) -> Iterator[None]:
        """At its end, raise if the rows written inside break a deferred constraint of this table."""
        yield

    def has_rows(self, table: TableName) -> bool:
        clause = sa.table(sa.quoted_name(table.name, True), schema=table.schema)
        return (
            self.connection.scalar(sa.select(sa.literal_column("1")).select_from(clause).limit(1)) is not None
        )

    def has_policies(self, table: TableName) -> bool:
        """Whether row-level security limits what this user does to it."""
        return False

    def compares_exactly(self, table: TableName) -> bool:
        """Whether it is known that values which differ are never equal in this table."""
        return False

    def changed_by_emptying(self, table: TableName) -> Iterator[TableName]:
        """The other tables whose rows a foreign key may delete or change along with this one's."""
        with self.inspector() as inspector:
            schemas = inspector.get_schema_names()
            found = [pair for schema in schemas for pair in inspector.get_multi_foreign_keys(schema).items()]
            itself = TableName(table.name, table.schema or inspector.default_schema_name)
        for (schema, name), keys in found:
            cascades = any(
                key["referred_table"].lower() == table.name.lower()
                and key.get("options", {}).get("ondelete", "").upper().startswith(("CASCADE", "SET"))
                for key in keys
            )
            if cascades and (other := TableName(name, schema)) != itself and self.has_rows(other):
                yield other

    def advance_sequences(self, table: TableName, names: Sequence[str]) -> list[str]:
        """Move the counters of these columns past their values. Gives those that it has no right to move."""
        return []

    def provide_scratch(self, table: TableName, select: str) -> None:
        """Like loads share one until the commit, since PostgreSQL has locks for only so many tables."""
        if self._scratches.get(table) != select:
            if table in self._scratches:
                self.drop_scratch(table)
            self.create_scratch(table, select)
            self._scratches[table] = select

    def create_scratch(self, table: TableName, select: str) -> None:
        self.run(f"CREATE TEMPORARY TABLE {self.quote(table)} AS {select}")

    def delete_rows(self, table: TableName) -> None:
        self.run(f"DELETE FROM {self.quote(table)}")

    def clear_scratch(self, table: TableName) -> None:
        self.run(f"DELETE FROM {self.quote(table)}")

    def drop_scratch(self, table: TableName) -> None:
        self.run(f"DROP TABLE {self.quote(table)}")

    def is_indexed(self, table: TableName, keys: Sequence[str]) -> bool:
        with self.inspector() as inspector:
            indexes: list[Any] = [index["column_names"] for index in inspector.get_indexes(*table)]
            primary = inspector.get_pk_constraint(*table)["constrained_columns"]
        return any(set(columns[: len(keys)]) == set(keys) for columns in (primary, *indexes))

    def index_for_upsert(self, table: TableName, keys: Sequence[str]) -> None:
        """Where the key has no index, make one that lasts until the commit."""
        if not self.is_indexed(table, keys):
            self._lent_indexes.append(self.lend_index(table, keys, f"gratum_upsert_{token_hex(4)}"))

    def lend_index(self, table: TableName, keys: Sequence[str], name: str) -> str:
        """Gives the statement that drops it."""
        self.run(f"CREATE INDEX {name} ON {self.quote(table)} ({self.listed(keys)})")
        return f"DROP INDEX {self.quote(TableName(name, table.schema))}"

    def insert_into(self, table: TableName, names: Iterable[str]) -> str:
        return f"INSERT INTO {self.quote(table)} ({self.listed(names)})"

    def insert(self, table: TableName, chunks: Iterable[Chunk]) -> None:
        for chunk in chunks:
            if not chunk.columns:
                for _ in chunk.numbers:
                    self.connection.execute(sa.insert(sa.table(table.name, schema=table.schema)).values({}))
                continue
            marks = ", ".join(f":v{index}" for index in range(len(chunk.columns)))
            sql = f"{self.insert_into(table, chunk.columns)} VALUES ({marks})"
            sql = Statement(sql, self.syntax).for_driver(self.engine.dialect.paramstyle)
            self.connection.exec_driver_sql(sql, list(zip(*chunk.columns.values())))
