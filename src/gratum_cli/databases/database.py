"""One connection to any database that SQLAlchemy knows. Subclasses add what is special to theirs."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import cached_property
from secrets import token_hex
from typing import Any, NamedTuple, Self, TypeVar

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, NoSuchModuleError, SAWarning, SQLAlchemyError

from gratum_cli.databases import adapters, tls
from gratum_cli.databases.statement import Statement, Syntax
from gratum_cli.databases.tables import Chunk, TableColumn, TableName
from gratum_cli.errors import Failure, UsageError
from gratum_cli.values import Number, show, to_text
from gratum_cli.values.column_types import NUMBER_KINDS, ColumnType

Result = sa.CursorResult[Any]
_T = TypeVar("_T")
_engines: dict[Hashable, sa.Engine] = {}  # a nested pipeline may connect once for each row


class Answer(NamedTuple):
    result: Result
    names: list[str]
    readers: Mapping[int, Callable[[Any], Any]]  # for the columns that the driver does not give as they are


def driver_error(error: BaseException) -> BaseException:
    return (error.orig or error) if isinstance(error, DBAPIError) else error


def _exact(value: Any) -> Any:
    return Decimal(value.text) if type(value) is Number else value


class Database:
    syntax = Syntax()
    ignores_case = True  # in the names of columns
    connection: sa.Connection
    no_tls_error = ""  # how the driver says that the server offers none
    tls_advice = ""
    plain_option = ""  # how a URL asks for no TLS

    def __init__(self, url: sa.URL, timeout: float) -> None:
        self.url, self.timeout = url, timeout
        self.label = str(sa.URL.create(url.get_backend_name(), None, None, url.host, url.port, url.database))
        self.identity: Hashable = url
        self._lent_indexes: list[str] = []
        self.note: Callable[[str], None] = lambda text: None
        self._given_url, self.url = url, url.update_query_dict(self.verifying_options())

    # Connecting

    @cached_property
    def engine(self) -> sa.Engine:
        key = (self.url, self.identity, self.timeout)
        if key not in _engines:
            try:
                _engines[key] = self.make_engine()
            except NoSuchModuleError:
                raise UsageError(f"no database is known as {self.url.drivername}://.") from None
            except ImportError as error:
                raise Failure(f"{self.url.drivername}:// needs the Python package {error.name}.") from error
        return _engines[key]

    def make_engine(self) -> sa.Engine:
        return sa.create_engine(self.url, poolclass=sa.NullPool)

    @property
    def hosts(self) -> list[str]:
        return [self.url.host or ""]

    def verifying_options(self) -> dict[str, str]:
        """What the URL needs for the server's certificate and name to be checked, unless it has chosen."""
        return {}

    def exists(self) -> bool:
        return True

    def check_writable(self) -> None:
        """Fail now, where it is known without a write that one would fail."""

    @contextmanager
    def connected(self, create: bool = False) -> Iterator[Self]:
        """What is not committed inside is rolled back."""
        with self.explaining():
            self.connection = self._connect()
            try:
                self.set_up()
                self.connection.commit()
                yield self
            finally:
                with suppress(*self.errors):
                    self.close()

    def _connect(self) -> sa.Connection:
        try:
            return self.engine.connect()
        except self.errors as error:
            if self.url == self._given_url:
                raise
            said = str(driver_error(error))  # of each host that was tried
            if "certificate" in said:
                raise Failure(f"{self.label}: {self.reason(error)}.\n{self.tls_advice}") from error
            if self.no_tls_error not in said:
                raise
        tls.allow_plain(self.label, self.hosts, self.plain_option, self.note)
        self.url = self._given_url
        del self.engine
        return self.engine.connect()

    def set_up(self) -> None:
        """Settle what the session would otherwise take from the server's machine."""

    def close(self) -> None:
        self.connection.close()

    @property
    def driver(self) -> Any:
        return self.connection.connection.driver_connection

    # Errors

    @property
    def errors(self) -> tuple[type[Exception], ...]:
        return SQLAlchemyError, self.engine.dialect.loaded_dbapi.Error

    def reason(self, error: BaseException) -> str:
        """The database's own words, without the statement and values that SQLAlchemy adds."""
        return " ".join(self.describe(driver_error(error)).split()).rstrip(".")

    def describe(self, error: BaseException) -> str:
        return str(error).partition("\n")[0]

    def is_refusal(self, error: BaseException) -> bool:
        """Whether a row can be to blame, rather than the connection, a lock or a right."""
        dbapi = self.engine.dialect.loaded_dbapi
        return isinstance(driver_error(error), dbapi.IntegrityError | dbapi.DataError)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        errors = self.errors
        try:
            yield
        except errors as error:
            raise Failure(f"{self.label}: {self.reason(error)}.") from error

    # Statements

    def run(self, sql: str, **options: Any) -> Result:
        return self.connection.exec_driver_sql(sql, execution_options={"no_parameters": True, **options})

    def execute(self, statement: Statement, parameters: Mapping[str, Any], stream: bool = False) -> Result:
        sql = statement.for_driver(self.engine.dialect.paramstyle)
        if not statement.names:
            return self.run(sql, stream_results=stream)
        values = tuple(self.parameter(_exact(parameters[name])) for name in statement.names)
        return self.connection.exec_driver_sql(sql, values, {"stream_results": stream})

    def parameter(self, value: Any) -> Any:
        return to_text(value) if isinstance(value, list | dict) else value

    def ask(self, sql: str, **parameters: Any) -> Sequence[Any]:
        return self.execute(Statement(sql, self.syntax), parameters).all()

    def answer(self, result: Result) -> Answer:
        return Answer(result, list(result.keys()), {})

    def stream(self, statement: Statement, parameters: Mapping[str, Any]) -> Answer:
        return self.answer(self.execute(statement, parameters, stream=True))

    def release(self, result: Result) -> None:
        """For a database where an unfinished result keeps its lock after the connection is closed."""

    def begin(self) -> None:
        """Start a transaction that writes."""

    @contextmanager
    def autocommitting(self) -> Iterator[None]:
        self.connection.execution_options(isolation_level="AUTOCOMMIT")
        yield
        self.connection.commit()
        self.connection.execution_options(isolation_level=self.connection.default_isolation_level or "")

    def committed(self, work: Callable[[], _T]) -> _T:
        """Run one statement of any kind, even one that no transaction may hold."""
        with self.autocommitting():
            return work()

    @contextmanager
    def checking_deferred(self) -> Iterator[None]:
        """At its end, raise what deferred constraints would make the commit raise."""
        yield

    def commit(self) -> None:
        while self._lent_indexes:
            self.run(self._lent_indexes.pop())
        self.connection.commit()

    # Tables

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

    def type_for(self, column: ColumnType, key_columns: int = 0) -> str:
        """The type of a new column, which may be one of several in the key."""
        if column.kind == "integer" and column.precision.fits_int64:
            return self.spell_type(sa.BigInteger())
        if column.kind in NUMBER_KINDS and column.precision.digits <= 38:
            return self.spell_type(sa.Numeric(38, column.precision.places))
        if column.kind == "boolean":
            return self.spell_type(sa.Boolean())
        return self.spell_type(sa.String(255) if key_columns else sa.Text())

    def create_table(self, table: TableName, columns: Mapping[str, str], keys: Sequence[str]) -> None:
        self.run(f"CREATE TABLE {self.quote(table)} ({self.definition(columns, keys)})")

    def definition(self, columns: Mapping[str, str], keys: Sequence[str]) -> str:
        parts = [f"{self.quote(name)} {declared}".rstrip() for name, declared in columns.items()]
        return ", ".join(parts + [f"PRIMARY KEY ({self.listed(keys)})"] * bool(keys))

    def listed(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.quote, names))

    def add_columns(self, table: TableName, columns: Mapping[str, str]) -> None:
        for name, declared in columns.items():
            self.run(f"ALTER TABLE {self.quote(table)} ADD {self.quote(name)} {declared}")

    def begin_load(self) -> None:
        self.begin()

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
