"""MySQL and MariaDB, through PyMySQL. CREATE TABLE and ALTER TABLE commit by themselves there."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from pymysql.constants import FIELD_TYPE
from pymysql.converters import conversions
from sqlalchemy.dialects import mysql

from gratum_cli.databases import adapters, tls
from gratum_cli.databases.database import Database
from gratum_cli.databases.dialects import mysql_columns, mysql_types
from gratum_cli.databases.session import Answer, Result, driver_error
from gratum_cli.databases.statement import Statement, Syntax
from gratum_cli.databases.tables import OPEN, NewColumn, TableColumn, TableName
from gratum_cli.errors import Failure, UsageError
from gratum_cli.values import decode
from gratum_cli.values.column_types import ColumnType
from gratum_cli.values.data_types import TEXT, DataType
from gratum_cli.values.digits import shortest_single

MAX_KEY_CHARACTERS = 760
# What PyMySQL calls operational: a wrong date, a missing value, a trigger, a CHECK, invalid JSON.
_REFUSALS = (1292, 1364, 1644, 3819, 4025, 3140)
_A_WEEK = 7 * 24 * 3600
_FREE_PLACES = 31  # in the description of a FLOAT that is not FLOAT(M, D)
_NO_LIMIT = 2**64 - 1
_ROW_ID = "my_row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY"  # as MySQL would add it
_CASCADES = """
SELECT DISTINCT table_name, constraint_schema FROM information_schema.referential_constraints
WHERE unique_constraint_schema = coalesce(:schema, database()) AND referenced_table_name = :name
    AND delete_rule IN ('CASCADE', 'SET NULL', 'SET DEFAULT')
    AND NOT (constraint_schema = unique_constraint_schema AND HEX(table_name) = HEX(referenced_table_name))
"""
_CONVERSIONS: dict[Any, Any] = {
    mysql_types.Sql: lambda value, mapping: value.text,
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
    plain_option = "ssl-mode=DISABLED"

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
        url = self.url.set(query={**defaults, **_for_pymysql(self.url.query)})
        return sa.create_engine(url, poolclass=sa.NullPool, connect_args={"conv": conversions | _CONVERSIONS})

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
        undo, self._undo, self._new_tables = self._lent_indexes + self._undo, [], {}
        with suppress(*self.errors):
            super().close()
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

    def answer(self, result: Result) -> Answer:
        described = enumerate(result.cursor.description)
        flags = [at for at, (_, code, _, width, *_) in described if code == FIELD_TYPE.TINY and width == 1]
        types = dict(enumerate(map(mysql_columns.type_of, result.cursor._result.fields)))
        return super().answer(result)._replace(readers=dict.fromkeys(flags, _boolean), types=types)

    def stream(self, statement: Statement, parameters: Mapping[str, Any]) -> Answer:
        """The server writes a FLOAT with six digits, so a query with one is asked again, for doubles."""
        first = super().stream(statement, parameters)
        singles = [
            at
            for at, (_, code, _, _, _, places, _) in enumerate(first.result.cursor.description)
            if code == FIELD_TYPE.FLOAT and (places or 0) >= _FREE_PLACES
        ]
        if not singles:
            return first
        self.close()
        self.connection = self.engine.connect()
        self.set_up()
        names = [f"c{at}" for at in range(len(first.names))]
        picked = ", ".join(name + " + 0e0" * (at in singles) for at, name in enumerate(names))
        words = statement.outer_words
        # An inner ORDER BY counts only beside a LIMIT.
        limit = f" LIMIT {_NO_LIMIT}" * ("order" in words and not {"limit", "fetch"} & set(words))
        inner = f"gratum_query ({', '.join(names)}) AS ({statement.bare}{limit})"
        sql = f"WITH {inner} SELECT {picked} FROM gratum_query"
        try:
            result = self.execute(Statement(sql, self.syntax), parameters, stream=True)
        except sa.exc.ProgrammingError as error:
            name = first.names[singles[0]]
            raise Failure(
                f"the server would round the FLOAT {name} to six digits. Select it as {name} + 0e0."
            ) from error
        return first._replace(
            result=result, readers={**first.readers, **dict.fromkeys(singles, shortest_single)}
        )

    def begin_load(self) -> None:
        self.run("SET sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO')")

    def _is_view(self, table: TableName) -> bool:
        views = "information_schema.views WHERE table_schema = coalesce(:schema, database())"
        return bool(self.ask(f"SELECT 1 FROM {views} AND table_name = :name", **table._asdict()))

    def changed_by_emptying(self, table: TableName) -> Iterator[TableName]:
        if self._is_view(table):
            raise Failure(
                f"{table} is a view, so what emptying it would change is not known. Name its table."
            )
        return filter(self.has_rows, map(TableName._make, self.ask(_CASCADES, **table._asdict())))

    def columns(self, table: TableName) -> list[TableColumn] | None:
        columns = super().columns(table)
        if columns is None:
            return None
        with self.inspector() as inspector:
            engine = inspector.get_table_options(*table).get(f"{self.engine.dialect.name}_engine", "")
        if engine.lower() in ("myisam", "aria", "memory", "csv", "archive"):
            raise Failure(f"{table} is a {engine} table, which cannot undo half a load. Make it InnoDB.")
        # SQLAlchemy leaves a backtick in a name doubled.
        columns = [column._replace(name=column.name.replace("``", "`")) for column in columns]
        if self._is_view(table):  # which does not tell its table's defaults
            return [column._replace(has_default=True) for column in columns]
        return [column._replace(type=mysql_columns.of_table(column.adapter.declared)) for column in columns]

    def adapter_for(self, found: Any, required: bool) -> adapters.Adapter:
        declared = self.spell_type(found).partition(" CHARACTER SET")[0].partition(" COLLATE")[0]
        if isinstance(found, mysql.BIT):
            return adapters.Whole(declared)
        if isinstance(found, mysql.YEAR):
            return mysql_types.Year(declared)
        if isinstance(found, mysql.ENUM):
            return mysql_types.Enum(declared, _members(found.enums))
        if isinstance(found, mysql.SET):
            return mysql_types.Set(declared, _members(found.values))
        if isinstance(found, sa.CHAR):
            return mysql_types.Char(declared, found.length)
        if isinstance(found, sa.BINARY):
            return mysql_types.FixedBinary(declared, found.length or 1)
        if isinstance(found, sa.JSON):
            return mysql_types.Json(declared, required)
        if isinstance(found, mysql.TIMESTAMP):
            return adapters.Moment(declared, self.second_places(found), zoned=True)
        if isinstance(found, sa.Float) and getattr(found, "scale", None) is not None:
            return mysql_types.RoundedDouble(declared, declared.startswith("FLOAT"), found.scale or 0)
        adapter = super().adapter_for(found, required)
        adapter.declared = declared
        return adapter

    def second_places(self, found: Any) -> int:
        return found.fsp or 0

    def type_for(
        self, wanted: DataType | None, values: ColumnType, key_columns: int = 0, is_told: bool = False
    ) -> str:
        wanted = wanted or TEXT
        if key_columns and wanted.name == "bytes":
            return f"VARBINARY({MAX_KEY_CHARACTERS // key_columns})"
        spelt = mysql_columns.spell(wanted, values, is_told)
        if not key_columns or not (spelt == "JSON" or "CHARACTER SET" in spelt):
            return spelt
        # By the usual collations "a", "A" and "a " are one key.
        exact = "utf8mb4_nopad_bin" if self.engine.dialect.is_mariadb else "utf8mb4_0900_bin"  # type: ignore[attr-defined]
        return f"VARCHAR({MAX_KEY_CHARACTERS // key_columns}) COLLATE {exact}"

    def column_definition(self, name: str, column: NewColumn) -> str:
        return super().column_definition(name, column) + f" COMMENT '{OPEN}'" * column.is_open

    def change_type(self, table: TableName, column: TableColumn, spelt: str) -> bool:
        if spelt.startswith(("DOUBLE", "LONGTEXT")) and not isinstance(column.adapter, adapters.Text):
            return False  # its values would change
        self._modify(
            table, column.name, mysql_columns.retyped(self._definition_of(table, column.name), spelt)
        )
        return True

    def give_type(self, table: TableName, column: TableColumn, new: NewColumn) -> None:
        name = self.quote(column.name)
        self.run(f"UPDATE {self.quote(table)} SET {name} = NULL WHERE char_length({name}) = 0")
        self._modify(table, column.name, new.spelt + f" COMMENT '{OPEN}'" * new.is_open)

    def _definition_of(self, table: TableName, name: str) -> str:
        """A column's type and attributes, all of which a change must repeat."""
        created: str = self.ask(f"SHOW CREATE TABLE {self.quote(table)}")[0][1]
        return created.partition(f"\n  {self.quote(name)} ")[2].partition("\n")[0].rstrip(",")

    def _modify(self, table: TableName, name: str, definition: str) -> None:
        modify, before = (
            f"ALTER TABLE {self.quote(table)} MODIFY {self.quote(name)}",
            self._definition_of(table, name),
        )
        self.run(f"{modify} {definition}")
        if table not in self._new_tables:
            self._undo.insert(0, f"{modify} {before}")

    def definition(self, columns: Mapping[str, NewColumn], keys: Sequence[str]) -> str:
        parts = [super().definition(columns, keys)]
        if not keys and self._requires_key():
            parts.append(_ROW_ID)
        return ", ".join(filter(None, parts))

    def _requires_key(self) -> bool:
        names = "'sql_require_primary_key', 'innodb_force_primary_key'"
        return bool(self.ask(f"SHOW VARIABLES WHERE variable_name IN ({names}) AND value = 'ON'"))

    def _create_as(self, kind: str, table: TableName, keys: Sequence[str], select: str) -> None:
        key = self.definition({}, keys)
        self.run(f"CREATE {kind} {self.quote(table)} {key and f'({key})'} ENGINE = InnoDB {select}")

    def create_scratch(self, table: TableName, select: str) -> None:
        self._create_as("TEMPORARY TABLE", table, (), select)

    def create_table(self, table: TableName, columns: Mapping[str, NewColumn], keys: Sequence[str]) -> None:
        """A temporary table stands in until the commit, so that even a killed load leaves nothing."""
        definition = f"TABLE {self.quote(table)} ({self.definition(columns, keys)}) ENGINE = InnoDB"
        self.run(f"CREATE {definition}")  # a refusal must come now, not after other tables are committed
        self.run(f"DROP TABLE {self.quote(table)}")
        self.run(f"CREATE TEMPORARY {definition}")
        self._new_tables[table] = keys

    def add_columns(self, table: TableName, columns: Mapping[str, NewColumn]) -> None:
        for name, column in columns.items():
            super().add_columns(table, {name: column})
            if table not in self._new_tables:
                self._undo.append(f"ALTER TABLE {self.quote(table)} DROP COLUMN {self.quote(name)}")

    def index_for_upsert(self, table: TableName, keys: Sequence[str]) -> None:
        if table not in self._new_tables and not self._is_view(table):
            with suppress(sa.exc.OperationalError):  # without the right to, it is only slower
                super().index_for_upsert(table, keys)

    def lend_index(self, table: TableName, keys: Sequence[str], name: str) -> str:
        types_of = {column.name: column.adapter.declared for column in self.columns(table) or ()}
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
            self.run(f"ALTER TABLE {self.quote(table)} RENAME {self.quote(filled)}")
            self._create_as("TABLE", table, keys, f"SELECT * FROM {self.quote(filled)}")
            self.drop_scratch(filled)
        self._new_tables = {}


def _boolean(value: int) -> int:
    return bool(value) if value in (0, 1) else value


def _members(reflected: Sequence[str]) -> set[str]:
    """SQLAlchemy leaves a backslash in a member doubled."""
    return {member.replace("\\\\", "\\") for member in reflected}


def _for_pymysql(query: Mapping[str, Any]) -> dict[str, Any]:
    """The options of MySQL's own clients, such as ssl-mode and ssl-ca, as the driver calls them."""
    options = {name.replace("-", "_"): value for name, value in query.items()}
    modes = [options.pop(name) for name in list(options) if name.lower() in ("ssl_mode", "sslmode")]
    match str(modes[-1]).upper().replace("-", "_") if modes else "PREFERRED":
        case "PREFERRED":
            return options
        case "DISABLED":
            return options | {"ssl_disabled": "true"}
        case "REQUIRED":
            return options | {"ssl_check_hostname": "false"}
        case "VERIFY_CA":
            return {"ssl_ca": tls.trusted_certificates()} | options | {"ssl_check_hostname": "false"}
        case "VERIFY_IDENTITY":
            return {"ssl_ca": tls.trusted_certificates()} | options | {"ssl_check_hostname": "true"}
    raise UsageError("ssl-mode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY.")
