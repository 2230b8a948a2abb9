"""PostgreSQL, through psycopg: rows go in by COPY."""

import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any, TypeVar

import psycopg
import sqlalchemy as sa
from psycopg.adapt import Buffer, Loader
from psycopg.types.numeric import Int4
from psycopg.types.string import TextLoader

from gratum_cli.databases import adapters, tls
from gratum_cli.databases.database import Database
from gratum_cli.databases.dialects import postgres_catalogue as catalogue
from gratum_cli.databases.dialects.postgres_types import MAX_NAME_BYTES, adapter_for, spell, type_of
from gratum_cli.databases.session import Answer, Result, driver_error
from gratum_cli.databases.sql_types import of_sql
from gratum_cli.databases.statement import Syntax
from gratum_cli.databases.tables import OPEN, Chunk, NewColumn, TableColumn, TableName
from gratum_cli.errors import Failure
from gratum_cli.values import decode, encode, show
from gratum_cli.values.column_types import ColumnType
from gratum_cli.values.data_types import TEXT, DataType

_T = TypeVar("_T")
_NOT_IN_TRANSACTION = ("25001", "2D000")  # such as CREATE DATABASE, and a procedure that commits
# Other types are read as the server's text: Python has no month, and no infinite date.
_READ_NATIVELY = {
    "bool",
    "bytea",
    "float4",
    "float8",
    "int2",
    "int4",
    "int8",
    "json",
    "jsonb",
    "numeric",
    "oid",
}
_COPY_ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}
_KEEPALIVES = {"keepalives_idle": "30", "keepalives_interval": "10", "keepalives_count": "6"}


class _IsoTimestamp(Loader):
    def load(self, data: Buffer) -> str:
        text = str(data, "ascii").replace(" ", "T", 1)
        return text + ":00" if text.endswith("+00") else text


class Postgres(Database):
    syntax = Syntax(
        quoted=r"""[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)"""
    )
    ignores_case = False
    has_infinity = True
    no_tls_error = "server does not support SSL"
    tls_advice = "Add ?sslrootcert=FILE to the URL to trust its CA, or ?sslmode=require to skip the check."
    plain_option = "sslmode=disable"

    def __init__(self, url: sa.URL, timeout: float) -> None:
        super().__init__(url, timeout)
        self._cleared: Counter[TableName] = Counter()
        if not url.host and "host" in url.query:
            self.label = f"postgresql://{','.join(self.hosts)}/{url.database or ''}"

    def _given(self, option: str) -> str:
        values = self.url.normalized_query.get(option)
        return ",".join(values) if values else os.environ.get(f"PG{option.upper()}", "")

    @property
    def hosts(self) -> list[str]:
        named = self._given("host") if "host" in self.url.query or not self.url.host else self.url.host
        return [
            re.sub(r"^([^:]*):\d*$", r"\1", host) for host in (self._given("hostaddr") or named).split(",")
        ]

    def verifying_options(self) -> dict[str, str]:
        given = self._given
        if given("sslmode") or given("service") or not any(map(tls.is_remote, self.hosts)):
            return {}
        has_own = given("sslrootcert") or os.path.exists(os.path.expanduser("~/.postgresql/root.crt"))
        return {"sslmode": "verify-full"} | ({} if has_own else {"sslrootcert": tls.trusted_certificates()})

    def make_engine(self) -> sa.Engine:
        defaults = _KEEPALIVES | {"connect_timeout": str(math.ceil(self.timeout)), "client_encoding": "utf8"}
        return sa.create_engine(
            self.url.set(query={**defaults, **self.url.query}),
            poolclass=sa.NullPool,
            json_deserializer=decode,
            use_native_hstore=False,
            connect_args={"prepare_threshold": None},  # prepared statements break behind a pooler
        )

    def set_up(self) -> None:
        # PgBouncer keeps these two for each client. Any other would pass to its next one, so is local.
        self.run("SET TIME ZONE 'UTC'; SET DateStyle = ISO")
        sa.event.listen(self.connection, "begin", self._set_locally)
        for kind in psycopg.postgres.types:
            if kind.name not in _READ_NATIVELY:
                loader = _IsoTimestamp if kind.name.startswith("timestamp") else TextLoader
                self.driver.adapters.register_loader(kind.oid, loader)

    def _set_locally(self, _: sa.Connection) -> None:
        if not self.driver.autocommit:
            self.driver.execute(
                "SET LOCAL IntervalStyle = iso_8601; SET LOCAL extra_float_digits = 3;"
                f"SET LOCAL lock_timeout = {math.ceil(self.timeout * 1000)}"
            )

    def committed(self, work: Callable[[], _T]) -> _T:
        try:
            with self.connection.begin():  # for the local settings
                return work()
        except sa.exc.DBAPIError as error:
            if _state(error) not in _NOT_IN_TRANSACTION:
                raise
        return super().committed(work)

    def describe(self, error: BaseException) -> str:
        if isinstance(error, psycopg.Error) and error.diag.message_primary:
            more = error.diag.message_detail or error.diag.message_hint
            return error.diag.message_primary + (f" ({more.rstrip('.')[:200]})" if more else "")
        return super().describe(error)

    def parameter(self, value: Any) -> Any:
        # Sent as a smallint, :lbound * :ubound would overflow.
        return Int4(value) if type(value) is int and abs(value) < 2**31 else super().parameter(value)

    def is_refusal(self, error: BaseException) -> bool:
        if _state(error) == "42501":  # a missing right, or a row that a policy refuses
            return "row-level security" in str(driver_error(error))
        return _state(error).startswith(
            ("22", "23", "44", "P0", "54")
        )  # data, constraint, view, trigger, size

    @contextmanager
    def checking_deferred(self) -> Iterator[None]:
        yield
        self.run("SET CONSTRAINTS ALL IMMEDIATE")

    @contextmanager
    def checking_own_deferred(self, table: TableName) -> Iterator[None]:
        names = ", ".join(name for (name,) in self._about(table, catalogue.DEFERRED))
        yield
        if names:
            self.run(f"SET CONSTRAINTS {names} IMMEDIATE; SET CONSTRAINTS {names} DEFERRED")

    def check_name(self, name: str) -> None:
        super().check_name(name)
        if len(name.encode()) > MAX_NAME_BYTES:
            raise Failure(
                f"PostgreSQL would cut the name {show(name)} to {MAX_NAME_BYTES} bytes. Shorten it."
            )

    def _about(self, table: TableName, query: str) -> Sequence[Any]:
        return self.ask(query, table=self.quote(table))

    def columns(self, table: TableName) -> list[TableColumn] | None:
        columns = []
        for found in self._about(table, catalogue.COLUMNS):
            kind = adapter_for(found.spelt, found.one_unit)
            if isinstance(kind, adapters.Json):
                kind.required = found.required
            column = TableColumn(found.name, kind, found.has_default, found.generated, found.fixed)
            if found.is_plain:
                column = column._replace(type=of_sql(found.spelt), is_open=found.comment == OPEN)
            columns.append(column)
        return columns if columns or self.has_table(table) else None

    def has_policies(self, table: TableName) -> bool:
        return bool(self._about(table, catalogue.KIND)[0].has_policies)

    def changed_by_emptying(self, table: TableName) -> Iterator[TableName]:
        for found in self._about(table, catalogue.CASCADES):
            other = TableName(found.name, found.schema)
            if not found.visible or self.has_rows(other):  # a foreign key reaches hidden rows too
                yield other

    def advance_sequences(self, table: TableName, names: Sequence[str]) -> list[str]:
        loaded = [found for found in self._about(table, catalogue.SEQUENCES) if found.column in names]
        for sequence in loaded:
            if sequence.allowed:
                column = self.quote(sequence.column)
                last, reaches = ("max", ">=") if sequence.rises else ("min", "<=")
                self.ask(
                    f"SELECT setval(:name, id) FROM {sequence.name}, (SELECT {last}({column}) AS id "
                    f"FROM {self.quote(table)} WHERE {column} BETWEEN {sequence.seqmin} "
                    f"AND {sequence.seqmax}) AS loaded WHERE id {reaches} last_value",
                    name=sequence.name,
                )
        return [sequence.name for sequence in loaded if not sequence.allowed]

    def answer(self, result: Result) -> Answer:
        described: Any = result.cursor.description
        types = dict(enumerate(type_of(column.type_display) for column in described))
        return super().answer(result)._replace(types=types)

    def type_for(
        self, wanted: DataType | None, values: ColumnType, key_columns: int = 0, is_told: bool = False
    ) -> str:
        spelt = spell(wanted or TEXT)
        return "JSONB" if key_columns and spelt == "JSON" else spelt

    def create_table(self, table: TableName, columns: Mapping[str, NewColumn], keys: Sequence[str]) -> None:
        super().create_table(table, columns, keys)
        self._mark_open(table, columns)

    def add_columns(self, table: TableName, columns: Mapping[str, NewColumn]) -> None:
        super().add_columns(table, columns)
        self._mark_open(table, columns)

    def _mark_open(self, table: TableName, columns: Mapping[str, NewColumn]) -> None:
        for name, column in columns.items():
            if column.is_open and column.spelt != "NUMERIC":  # which is as wide as can be
                self._comment(table, name, f"'{OPEN}'")

    def _comment(self, table: TableName, name: str, comment: str) -> None:
        self.run(f"COMMENT ON COLUMN {self.quote(table)}.{self.quote(name)} IS {comment}")

    def change_type(self, table: TableName, column: TableColumn, spelt: str) -> bool:
        name = self.quote(column.name)
        using = f" USING to_json({name})" * (spelt == "JSON")
        self.run(f"ALTER TABLE {self.quote(table)} ALTER {name} TYPE {spelt}{using}")
        return True

    def give_type(self, table: TableName, column: TableColumn, new: NewColumn) -> None:
        name = self.quote(column.name)
        self.run(f"ALTER TABLE {self.quote(table)} ALTER {name} TYPE {new.spelt} USING NULL")
        self._comment(table, column.name, "NULL")
        self._mark_open(table, {column.name: new})

    def index_for_upsert(self, table: TableName, keys: Sequence[str]) -> None:
        try:
            with self.connection.begin_nested():
                super().index_for_upsert(table, keys)
        except sa.exc.ProgrammingError:  # only the table's owner may
            return
        # For a few thousand keys the planner would read the whole table, and again for the next few.
        self.run("SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off")
        self.run("SET LOCAL enable_material = off; SET LOCAL random_page_cost = 1")

    def commit(self) -> None:
        if self._lent_indexes:  # none can be dropped while checks wait
            self.run("SET CONSTRAINTS ALL IMMEDIATE")
        super().commit()

    def clear_scratch(self, table: TableName) -> None:
        # Deleted rows slow every scan until the transaction ends, and TRUNCATE costs a new file.
        self._cleared[table] += 1
        self.run(f"{'DELETE FROM' if self._cleared[table] % 8 else 'TRUNCATE'} {self.quote(table)}")

    def insert_into(self, table: TableName, names: Iterable[str]) -> str:
        return super().insert_into(table, names) + " OVERRIDING SYSTEM VALUE"  # as COPY does

    def insert(self, table: TableName, chunks: Iterable[Chunk]) -> None:
        takes_copy = not any(self._about(table, catalogue.KIND)[0])
        for names, alike in groupby(chunks, lambda chunk: tuple(chunk.columns)):
            if not (names and takes_copy):
                super().insert(table, alike)
                continue
            sql = f"COPY {self.quote(table)} ({self.listed(names)}) FROM STDIN"
            with self.driver.cursor() as cursor, cursor.copy(sql) as copy:
                for chunk in alike:
                    lines = map("\t".join, zip(*map(_copy_texts, chunk.columns.values())))
                    copy.write("\n".join(lines) + "\n")


def _state(error: BaseException) -> str:
    return getattr(driver_error(error), "sqlstate", None) or ""


def _copy_texts(values: Sequence[Any]) -> Sequence[str]:
    """A column in COPY's text format."""
    try:
        joined, has_nulls = "".join(values), False
    except TypeError:
        json = encode(values)
        if b'"' not in json:  # numbers and booleans
            return json[1:-1].decode().replace("null", r"\N").split(",")
        if float in set(map(type, values)):  # beside "NaN"
            values = [None if value is None else str(value) for value in values]
        joined, has_nulls = "".join(filter(None, values)), True
    for special, escaped in _COPY_ESCAPES.items():
        if special in joined:
            values = [value and value.replace(special, escaped) for value in values]
    return [r"\N" if value is None else value for value in values] if has_nulls else values
