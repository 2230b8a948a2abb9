"""MySQL and MariaDB, through PyMySQL. CREATE TABLE and ALTER TABLE commit by themselves there."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from pymysql.constants import FIELD_TYPE
from pymysql.converters import conversions
from sqlalchemy.dialects import mysql

from gratum_cli.databases import column_types as types
from gratum_cli.databases import tls
from gratum_cli.databases.database import Database, Result, driver_error
from gratum_cli.databases.profile import Profile
from gratum_cli.databases.statement import Syntax
from gratum_cli.databases.tables import TableColumn, TableName
from gratum_cli.engine.errors import Failure
from gratum_cli.engine.values import decode

MAX_KEY_CHARACTERS = 760
MAX_DIGITS, MAX_PLACES = 65, 30
# What PyMySQL calls operational: a wrong date, a missing value, a trigger, a CHECK, invalid JSON.
_REFUSALS = (1292, 1364, 1644, 3819, 4025, 3140)
_A_WEEK = 7 * 24 * 3600
_TYPES = {"boolean": "BOOLEAN", "json": "JSON", "date": "DATE", "timestamp": "DATETIME"}
_READERS: dict[Any, Any] = {
    FIELD_TYPE.DATE: str,
    FIELD_TYPE.TIME: str,
    FIELD_TYPE.DATETIME: lambda text: text.replace(" ", "T"),
    FIELD_TYPE.TIMESTAMP: lambda text: text.replace(" ", "T"),
    FIELD_TYPE.BIT: int.from_bytes,
    FIELD_TYPE.JSON: decode,
}


class MySQL(Database):
    syntax = Syntax(
        quoted=r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`""", comment=r"(?:#|--(?=\s))[^\n]*|/\*.*?\*/"
    )
    no_tls_error = "SSL is required but the server doesn't support it"
    tls_advice = (
        "Add ?ssl_ca=FILE to the URL to trust its CA, or ?ssl_check_hostname=false to skip the check."
    )

    def __init__(self, url: sa.URL, timeout: float) -> None:
        super().__init__(url, timeout)
        self._new_tables: dict[TableName, Sequence[str]] = {}  # and their keys
        self._undo: list[str] = []  # statements that take back what a rollback does not

    def verifying_options(self) -> dict[str, str]:
        chosen = any(name.startswith(("ssl", "unix_socket", "read_default")) for name in self.url.query)
        return {"ssl_ca": tls.trusted_certificates()} if tls.is_remote(self.url.host) and not chosen else {}

    def make_engine(self) -> sa.Engine:
        seconds = str(math.ceil(self.timeout))
        defaults = {"charset": "utf8mb4", "connect_timeout": seconds, "read_timeout": seconds}
        url = self.url.set(query={**defaults, **self.url.query})
        return sa.create_engine(url, poolclass=sa.NullPool, connect_args={"conv": conversions | _READERS})

    def set_up(self) -> None:
        self._pymysql = self.driver
        seconds = math.ceil(self.timeout)
        # By default the server hangs up on a reader that pauses for a minute.
        self.run(
            f"SET time_zone = '+00:00', net_write_timeout = {_A_WEEK}, "
            f"lock_wait_timeout = {seconds}, innodb_lock_wait_timeout = {seconds}"
        )
        if "read_timeout" not in self.url.query:  # it was for the greeting; a query may take long
            self._pymysql._read_timeout = _A_WEEK

    def close(self) -> None:
        # PyMySQL ends a streamed query by reading all of it, unless it takes it for finished.
        result = getattr(getattr(self, "_pymysql", None), "_result", None)
        if result and result.unbuffered_active:
            result.unbuffered_active = result.has_next = False
            self.connection.invalidate()
        with suppress(*self.errors):
            super().close()
        undo, self._undo, self._lent_indexes = self._lent_indexes + self._undo, [], []
        if undo:
            with self.connected():  # anew, since a failure may have broken the old connection
                for statement in undo:
                    self.run(statement)

    def describe(self, error: BaseException) -> str:
        return str(error.args[1]) if len(error.args) == 2 and error.args[1] else super().describe(error)

    def is_refusal(self, error: BaseException) -> bool:
        return super().is_refusal(error) or any(code in _REFUSALS for code in driver_error(error).args[:1])

    def parameter(self, value: Any) -> Any:
        if isinstance(value, datetime) and value.tzinfo:
            return value.astimezone(UTC).replace(tzinfo=None)
        return super().parameter(value)

    def booleans(self, result: Result) -> set[int]:
        described = enumerate(result.cursor.description if result.cursor else ())
        return {at for at, (_, code, _, width, *_) in described if code == FIELD_TYPE.TINY and width == 1}

    def begin_load(self) -> None:
        self.run("SET sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO')")

    def columns(self, table: TableName) -> list[TableColumn] | None:
        columns = super().columns(table)
        if columns is None:
            return None
        with self.inspector() as inspector:
            engine = inspector.get_table_options(*table).get(f"{self.engine.dialect.name}_engine", "")
        if engine.lower() in ("myisam", "aria", "memory", "csv", "archive"):
            raise Failure(f"{table} is a {engine} table, which cannot undo half a load. Make it InnoDB.")
        # SQLAlchemy leaves a backtick in a name doubled.
        return [column._replace(name=column.name.replace("``", "`")) for column in columns]

    def column_type(self, found: Any) -> types.ColumnType:
        declared = self.spell_type(found).partition(" CHARACTER SET")[0].partition(" COLLATE")[0]
        if isinstance(found, mysql.BIT | mysql.YEAR):
            return types.Whole(declared)
        if isinstance(found, mysql.ENUM | mysql.SET):
            return types.ColumnType(declared)
        if isinstance(found, mysql.TIMESTAMP):
            return types.Moment(declared, self.second_places(found), zoned=True)
        if isinstance(found, sa.Float) and getattr(found, "scale", None) is not None:
            return types.Exact(declared, found.scale)
        column_type = super().column_type(found)
        column_type.declared = declared
        return column_type

    def second_places(self, found: Any) -> int:
        return found.fsp or 0

    def type_for(self, profile: Profile, key_columns: int = 0) -> str:
        if profile.kind == "integer" and profile.int64:
            return "BIGINT"
        if profile.kind in ("integer", "decimal"):
            if profile.places <= MAX_PLACES and profile.whole_digits + profile.places <= MAX_DIGITS:
                return f"DECIMAL({MAX_DIGITS}, {profile.places})"
            if profile.doubles:
                return "DOUBLE"
        if profile.kind in _TYPES and not (key_columns and profile.kind == "json"):
            return _TYPES[profile.kind]
        if not key_columns:
            return "LONGTEXT CHARACTER SET utf8mb4"
        # By the usual collations "a", "A" and "a " are one key.
        exact = "utf8mb4_nopad_bin" if self.engine.dialect.is_mariadb else "utf8mb4_0900_bin"  # type: ignore[attr-defined]
        return f"VARCHAR({MAX_KEY_CHARACTERS // key_columns}) COLLATE {exact}"

    def create_table(self, table: TableName, columns: Mapping[str, str], keys: Sequence[str]) -> None:
        """A temporary table stands in until the commit, so that even a killed load leaves nothing."""
        definition = f"TABLE {self.quote(table)} ({self.definition(columns, keys)}) ENGINE = InnoDB"
        self.run(f"CREATE {definition}")  # a refusal must come now, not after other tables are committed
        self.run(f"DROP TABLE {self.quote(table)}")
        self.run(f"CREATE TEMPORARY {definition}")
        self._new_tables[table] = keys

    def add_columns(self, table: TableName, columns: Mapping[str, str]) -> None:
        for name, declared in columns.items():
            super().add_columns(table, {name: declared})
            if table not in self._new_tables:
                self._undo.append(f"ALTER TABLE {self.quote(table)} DROP COLUMN {self.quote(name)}")

    def index_for_upsert(self, table: TableName, keys: Sequence[str]) -> None:
        if table not in self._new_tables:
            with suppress(sa.exc.OperationalError):  # without the right to, it is only slower
                super().index_for_upsert(table, keys)

    def lend_index(self, table: TableName, keys: Sequence[str], name: str) -> str:
        types_of = {column.name: column.type.declared for column in self.columns(table) or ()}
        parts = (self.quote(key) + "(64)" * types_of[key].endswith(("TEXT", "BLOB")) for key in keys)
        self.run(f"CREATE INDEX {name} ON {self.quote(table)} ({', '.join(parts)})")
        return f"DROP INDEX {name} ON {self.quote(table)}"

    def drop_scratch(self, table: TableName) -> None:
        self.run(f"DROP TEMPORARY TABLE {self.quote(table)}")

    def commit(self) -> None:
        self.connection.commit()
        self._undo = []
        for table, keys in self._new_tables.items():
            filled = TableName("gratum_new_table", table.schema)
            key = f"({self.definition({}, keys)})" if keys else ""
            self.run(f"ALTER TABLE {self.quote(table)} RENAME {self.quote(filled)}")
            self.run(
                f"CREATE TABLE {self.quote(table)} {key} ENGINE = InnoDB SELECT * FROM {self.quote(filled)}"
            )
            self.drop_scratch(filled)
        self._new_tables = {}
