"""SQLite, which takes any value in any column, and converts what looks like a number."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from math import nan
from typing import Any, Self

import msgspec
import sqlalchemy as sa

from gratum_cli.databases import adapters
from gratum_cli.databases.database import Database
from gratum_cli.databases.session import Answer, Result
from gratum_cli.databases.sql_types import of_sql
from gratum_cli.databases.statement import Statement, Syntax
from gratum_cli.databases.tables import Chunk, TableColumn, TableName
from gratum_cli.engine import Column
from gratum_cli.engine.profiling import DATE, NULL, all_doubles, all_int64, shapes
from gratum_cli.errors import Failure, Interrupted
from gratum_cli.values import decode, to_text
from gratum_cli.values.column_types import ColumnType
from gratum_cli.values.data_types import BIGINT, DOUBLE, DataType
from gratum_cli.values.digits import INT64, fits_double

_NUMBER = r"\s*[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?\s*"
_looks_like_number = re.compile(_NUMBER, re.ASCII).fullmatch
_NUMBER_TYPES = r"\b((TINY|SMALL|MEDIUM|BIG)?INT|INTEGER|REAL|FLOAT|DOUBLE|NUMERIC|DECIMAL)\d*\b"
_VIRTUAL_TABLES_OWN, _GENERATED = 1, (2, 3)  # kinds of hidden column
_TYPES = {
    "boolean": "BOOLEAN",
    "bytes": "BLOB",
    "date": "DATE",
    "time": "TIME",
    "timestamp": "DATETIME",
    "timestamptz": "TIMESTAMPTZ",
    "uuid": "UUID",
    **dict.fromkeys(["json", "list", "object"], "JSON TEXT"),  # JSON alone would convert numbers
}


def _json_or_text(stored: bytes) -> Any:
    try:
        return decode(stored)
    except msgspec.DecodeError:
        return stored.decode()


def _boolean(stored: bytes) -> Any:
    return stored == b"1" if stored in (b"0", b"1") else _json_or_text(stored)


# By a column's declared type. The module's own converters, for dates, fail on most spellings.
sqlite3.converters.clear()
sqlite3.register_converter("BOOLEAN", _boolean)
sqlite3.register_converter("JSON", _json_or_text)


def _with_quick_nulls(chunk: Chunk) -> Chunk:
    """SQLite stores a NaN as NULL, and sqlite3 takes ten times as long to bind None."""
    columns = {
        name: [nan if value is None else value for value in values] if None in values else values
        for name, values in chunk.columns.items()
    }
    return chunk._replace(columns=columns)


class SQLite(Database):
    syntax = Syntax(quoted=rf"{Syntax().quoted}|\[[^\]]*\]")

    def __init__(self, url: sa.URL, timeout: float) -> None:
        super().__init__(url, timeout)
        self.label = url.database or ":memory:"
        is_path = self.label != ":memory:" and "uri" not in url.query
        self.path = os.path.realpath(self.label) if is_path else None
        self.identity = self.path or url
        self._interruption: Interrupted | None = None

    def make_engine(self) -> sa.Engine:
        # Left to itself, sqlite3 begins a transaction before an INSERT, but not before a CREATE TABLE.
        options = {"isolation_level": None, "timeout": self.timeout, "detect_types": sqlite3.PARSE_DECLTYPES}
        return sa.create_engine(self.url, poolclass=sa.NullPool, connect_args=options)

    def exists(self) -> bool:
        return self.path is None or os.path.exists(self.path)

    def check_writable(self) -> None:
        if self.path is None:
            if self.label == ":memory:":
                raise Failure("a database in memory would be gone at once. Give the path of a file.")
        elif not os.path.isdir(folder := os.path.dirname(self.path)):
            raise Failure(f"cannot write {self.label}: there is no such folder.")
        elif not os.access(self.path if self.exists() else folder, os.W_OK):
            raise Failure(f"cannot write {self.label}: it is read-only.")

    @contextmanager
    def connected(self, create: bool = False) -> Iterator[Self]:
        is_new = not self.exists()
        if is_new and not create:
            raise Failure(f"{self.label}: there is no such database file.")
        try:
            with super().connected():
                yield self
        finally:
            with suppress(OSError):
                if is_new and self.path and not os.path.getsize(self.path):
                    os.unlink(self.path)

    def set_up(self) -> None:
        next(watch := self._watch_for_signals())
        self.driver.set_progress_handler(watch.__next__, 1_000_000)

    def _watch_for_signals(self) -> Iterator[bool]:
        """Python sees a signal only while it runs, so a long query comes by here. True stops it."""
        try:
            while True:
                yield False
        except Interrupted as interruption:  # sqlite3 would swallow it
            self._interruption = interruption
            yield True

    def reason(self, error: BaseException) -> str:
        if self._interruption:
            raise self._interruption
        return super().reason(error)

    def release(self, result: Result) -> None:
        with suppress(*self.errors):
            result.close()

    def describe(self, error: BaseException) -> str:
        hint = f" after {self.timeout:g} s. Wait longer with --timeout" * ("database is locked" in str(error))
        return super().describe(error) + hint

    def parameter(self, value: Any) -> Any:
        if isinstance(value, date):
            return str(value)
        if isinstance(value, Decimal):
            return float(value) if fits_double(str(value)) else str(value)
        return str(value) if type(value) is int and value not in INT64 else super().parameter(value)

    def insert(self, table: TableName, chunks: Iterable[Chunk]) -> None:
        super().insert(table, map(_with_quick_nulls, chunks))

    def begin(self) -> None:
        self.run("BEGIN IMMEDIATE")

    def begin_load(self) -> None:
        self.run("PRAGMA foreign_keys = ON")
        self.run("BEGIN EXCLUSIVE")  # so that no reader can make the commit fail

    @contextmanager
    def autocommitting(self) -> Iterator[None]:
        yield

    @contextmanager
    def checking_deferred(self) -> Iterator[None]:
        with self._breaking_no_key(""):
            yield

    @contextmanager
    def checking_own_deferred(self, table: TableName) -> Iterator[None]:
        defers = "name = :name COLLATE NOCASE AND sql LIKE '%deferred%'"
        is_deferred = self.run("PRAGMA defer_foreign_keys").scalar_one() or self.ask(
            f"SELECT 1 FROM {self._catalogue(table)} WHERE {defers}", name=table.name
        )
        with self._breaking_no_key("(:name)", name=table.name) if is_deferred else nullcontext():
            yield

    @contextmanager
    def _breaking_no_key(self, arguments: str, **parameters: str) -> Iterator[None]:
        count = f"SELECT count(*) FROM pragma_foreign_key_check{arguments}"
        before = self.ask(count, **parameters)[0][0]
        yield
        if self.ask(count, **parameters)[0][0] > before:
            raise sqlite3.IntegrityError("FOREIGN KEY constraint failed")

    def commit(self) -> None:
        if not self.exists():
            raise Failure(f"{self.label} was removed while it was being written.")
        super().commit()

    def columns(self, table: TableName) -> list[TableColumn] | None:
        schema = f"{self.quote(table.schema)}." if table.schema else ""
        found = self.run(f"PRAGMA {schema}table_xinfo({self.quote(table.name)})").all()
        return [
            TableColumn(
                c.name, _column_type(c.type, c.notnull), c.dflt_value is not None, c.hidden in _GENERATED
            )
            for c in found
            if c.hidden != _VIRTUAL_TABLES_OWN
        ] or None

    def changed_by_emptying(self, table: TableName) -> Iterator[TableName]:
        found = self.ask(
            f"SELECT name FROM {self._catalogue(table)}, pragma_foreign_key_list(name) AS fk "
            "WHERE type = 'table' AND fk.`table` = :name COLLATE NOCASE AND name <> :name COLLATE NOCASE "
            "AND on_delete IN ('CASCADE', 'SET NULL', 'SET DEFAULT')",
            name=table.name,
        )
        return filter(self.has_rows, (TableName(name, table.schema) for (name,) in found))

    def compares_exactly(self, table: TableName) -> bool:
        plain = "type = 'table' AND name = :name COLLATE NOCASE AND sql NOT LIKE '%collate%'"
        return bool(self.ask(f"SELECT 1 FROM {self._catalogue(table)} WHERE {plain}", name=table.name))

    def _catalogue(self, table: TableName) -> str:
        return self.quote(TableName("sqlite_master", table.schema))

    def index_for_upsert(self, table: TableName, keys: Sequence[str]) -> None:
        view = f"SELECT 1 FROM {self._catalogue(table)} WHERE type = 'view' AND name = :name COLLATE NOCASE"
        if not self.ask(view, name=table.name):
            super().index_for_upsert(table, keys)

    def stream(self, statement: Statement, parameters: Mapping[str, Any]) -> Answer:
        types = self._types_of(statement)
        return super().stream(statement, parameters)._replace(types=types)

    def _types_of(self, statement: Statement) -> dict[int, DataType | None]:
        """The driver does not tell a result's declared types, but a view of it does."""
        try:
            self.run(f"CREATE TEMP VIEW gratum_query AS {statement.with_nulls}")
            found = self.run("PRAGMA temp.table_info(gratum_query)").all()
        except sa.exc.DBAPIError:  # the query itself will say what is wrong
            return {}
        return {column.cid: _type_of(column.type) for column in found}

    def type_for(
        self, wanted: DataType | None, values: ColumnType, key_columns: int = 0, is_told: bool = False
    ) -> str:
        if not wanted:  # with no type, a column keeps whatever a later load brings
            return ""
        is_whole = values.kinds <= {"integer"} and values.precision.fits_int64
        match wanted.name:
            case "integer" | "unsigned" if is_whole or wanted.name == "integer":
                return "INTEGER"
            case "decimal" if wanted.size and (is_whole or values.precision.fits_double):
                return f"DECIMAL({wanted.size}, {wanted.places})"
            case "decimal" if is_whole:
                return "NUMERIC"
            case "decimal" | "float" if values.precision.fits_double:
                return "REAL"
        return _TYPES.get(wanted.name, "TEXT")

    def delete_rows(self, table: TableName) -> None:
        self.run("PRAGMA defer_foreign_keys = ON")  # the rows that others point to may come back
        super().delete_rows(table)

    def is_indexed(self, table: TableName, keys: Sequence[str]) -> bool:
        search = " AND ".join(f"{self.quote(key)} = 0" for key in keys)
        plan = self.run(f"EXPLAIN QUERY PLAN SELECT 1 FROM {self.quote(table)} WHERE {search}").all()
        return bool(plan[0].detail.startswith("SEARCH") and plan[0].detail.count("=?") >= len(keys))

    def lend_index(self, table: TableName, keys: Sequence[str], name: str) -> str:
        index = self.quote(TableName(name, table.schema))
        self.run(f"CREATE INDEX {index} ON {self.quote(table.name)} ({self.listed(keys)})")
        return f"DROP INDEX {index}"


def _type_of(declared: str) -> DataType | None:
    """All numbers have 64 bits. A view says BLOB of a column with no type too, so values must show it."""
    found = of_sql(declared)
    sized = {"integer": BIGINT, "unsigned": BIGINT, "float": DOUBLE, "bytes": None}
    return found and sized.get(found.name, found)


def _column_type(declared: str, required: bool) -> adapters.Adapter:
    """By SQLite's rules for a column's affinity."""
    name = declared.upper()
    if name.startswith("JSON"):
        return adapters.Json(declared, required)
    only_numbers = bool(re.search(_NUMBER_TYPES, name))
    if "INT" in name:
        return _Numeric(declared, only_numbers)
    if re.search("CHAR|CLOB|TEXT", name):
        return adapters.Text(declared)
    if "BLOB" in name:
        return adapters.Binary(declared)
    if name in ("", "ANY"):
        return _Untyped(declared)
    return _Numeric(declared, only_numbers, real=bool(re.search("REAL|FLOA|DOUB", name)))


@dataclass
class _Numeric(adapters.Adapter):
    only_numbers: bool = False  # SQLite treats DATE, UUID and any unknown type as numeric too
    real: bool = False

    def all_at_once(self, column: Column) -> list[Any] | None:
        if column.kinds <= adapters.TEXTS:
            fits = all(shape.startswith(DATE[:-1]) and not self.only_numbers for shape in shapes(column))
        elif column.kinds <= adapters.WHOLE and not self.real:
            fits = all_int64(column)
        elif column.kinds <= adapters.NUMERIC:
            fits = all_doubles(column) and all_int64(column)
        else:
            fits = column.kinds <= {bool, NULL}
        return column.values if fits else None

    def one(self, value: Any) -> Any:
        is_text = isinstance(value, list | dict) or (type(value) is str and not _looks_like_number(value))
        if is_text and not self.only_numbers:  # else sum() would take it for 0, and > for the largest
            return to_text(value)
        text = adapters.number_text(value)
        if not self.real and text.lstrip("-").isdigit() and int(text) in INT64:
            return int(text)
        if not fits_double(text):
            raise adapters.UnstorableValue("would round")
        return float(text)


class _Untyped(_Numeric):
    keeps_empty_text = True

    def all_at_once(self, column: Column) -> list[Any] | None:
        return column.values if column.kinds <= adapters.TEXTS else super().all_at_once(column)

    def one(self, value: Any) -> Any:
        return value if type(value) is str else super().one(value)
