"""PostgreSQL, through psycopg: rows go in by COPY."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.adapt import Buffer, Loader
from psycopg.types.numeric import Int4
from psycopg.types.string import TextLoader
from sqlalchemy.dialects.postgresql import DOMAIN

from gratum_cli.databases import column_types as types
from gratum_cli.databases import numbers, tls
from gratum_cli.databases.database import Database, driver_error
from gratum_cli.databases.profile import Profile
from gratum_cli.databases.statement import Syntax
from gratum_cli.databases.tables import Chunk, TableName
from gratum_cli.engine.batches import Column
from gratum_cli.engine.errors import Failure
from gratum_cli.engine.values import decode, encode, show, to_text

MAX_NAME_BYTES = 63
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
_TYPES = {
    "decimal": "NUMERIC",
    "boolean": "BOOLEAN",
    "json": "JSON",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
}


class _IsoTimestamp(Loader):
    def load(self, data: Buffer) -> str:
        text = str(data, "ascii").replace(" ", "T", 1)
        return text + ":00" if text.endswith("+00") else text


class Postgres(Database):
    syntax = Syntax(
        quoted=r"""[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)"""
    )
    ignores_case = False
    no_tls_error = "server does not support SSL"
    tls_advice = "Add ?sslrootcert=FILE to the URL to trust its CA, or ?sslmode=require to skip the check."
    _cleared = 0

    def verifying_options(self) -> dict[str, str]:
        def given(option: str) -> Any:
            return self.url.query.get(option) or os.environ.get(f"PG{option.upper()}")

        if given("sslmode") or given("service") or not tls.is_remote(self.url.host or given("host")):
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
        self.run(
            "SET TIME ZONE 'UTC'; SET DateStyle = ISO; SET IntervalStyle = iso_8601;"
            f"SET extra_float_digits = 3; SET lock_timeout = {math.ceil(self.timeout * 1000)}"
        )
        for kind in psycopg.postgres.types:
            if kind.name not in _READ_NATIVELY:
                loader = _IsoTimestamp if kind.name.startswith("timestamp") else TextLoader
                self.driver.adapters.register_loader(kind.oid, loader)

    def describe(self, error: BaseException) -> str:
        if isinstance(error, psycopg.Error) and error.diag.message_primary:
            more = error.diag.message_detail or error.diag.message_hint
            return error.diag.message_primary + (f" ({more.rstrip('.')[:200]})" if more else "")
        return super().describe(error)

    def parameter(self, value: Any) -> Any:
        # Sent as a smallint, :lbound * :ubound would overflow.
        return Int4(value) if type(value) is int and abs(value) < 2**31 else super().parameter(value)

    def is_refusal(self, error: BaseException) -> bool:
        state = getattr(driver_error(error), "sqlstate", None) or ""
        return state.startswith(("22", "23", "P0", "54"))  # data, constraint, trigger, size

    @contextmanager
    def checking_deferred(self) -> Iterator[None]:
        yield
        self.run("SET CONSTRAINTS ALL IMMEDIATE")

    def check_name(self, name: str) -> None:
        super().check_name(name)
        if len(name.encode()) > MAX_NAME_BYTES:
            raise Failure(
                f"PostgreSQL would cut the name {show(name)} to {MAX_NAME_BYTES} bytes. Shorten it."
            )

    def column_type(self, found: Any) -> types.ColumnType:
        if isinstance(found, DOMAIN):
            return self.column_type(found.data_type)
        if isinstance(found, sa.ARRAY):
            return _Array(self.spell_type(found), self.column_type(found.item_type))
        if isinstance(found, sa.Integer):
            return _Integer(self.spell_type(found))
        if isinstance(found, sa.Enum):
            return types.ColumnType(self.spell_type(found))
        return _Bytea("BYTEA") if isinstance(found, sa.LargeBinary) else super().column_type(found)

    def type_for(self, profile: Profile, key_columns: int = 0) -> str:
        if profile.kind == "integer":
            return "BIGINT" if profile.int64 else "NUMERIC"
        if profile.kind == "json" and key_columns:
            return "JSONB"
        return _TYPES.get(profile.kind or "", "TEXT")  # JSON, since JSONB reorders an object's fields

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
        self._cleared += 1
        self.run(f"{'DELETE FROM' if self._cleared % 8 else 'TRUNCATE'} {self.quote(table)}")

    def insert(self, table: TableName, chunks: Iterable[Chunk]) -> None:
        for names, alike in groupby(chunks, lambda chunk: tuple(chunk.columns)):
            if not names:
                super().insert(table, alike)
                continue
            sql = f"COPY {self.quote(table)} ({self.listed(names)}) FROM STDIN"
            with self.driver.cursor() as cursor, cursor.copy(sql) as copy:
                for chunk in alike:
                    lines = map("\t".join, zip(*map(_copy_texts, chunk.columns.values())))
                    copy.write("\n".join(lines) + "\n")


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


class _Integer(types.Whole):
    def all_at_once(self, column: Column) -> list[Any] | None:
        return numbers.spellings(column) if column.kinds <= numbers.WHOLE else None  # COPY takes text


class _Bytea(types.Binary):
    def one(self, value: Any) -> Any:
        return r"\x" + super().one(value).hex()


class _Array(types.ColumnType):
    def __init__(self, declared: str, element: types.ColumnType) -> None:
        super().__init__(declared)
        self._element = element

    def one(self, value: Any) -> str:
        return "{" + ",".join(map(self._item, value)) + "}" if type(value) is list else to_text(value)

    def _item(self, value: Any) -> str:
        if value is None:
            return "NULL"
        if type(value) is list:
            return self.one(value)
        return '"' + to_text(self._element.one(value)).replace("\\", "\\\\").replace('"', '\\"') + '"'
