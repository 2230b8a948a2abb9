"""SQL over rows, by DuckDB."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain, islice, product
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from msgspec import Raw

from gratum_cli.engine import BATCH_ROWS, Batch, Batches, Context, Lines, Table
from gratum_cli.errors import Failure, UsageError, import_extra
from gratum_cli.query.decimals import DIVISION, Scaling
from gratum_cli.query.json import object_json, to_json
from gratum_cli.query.naming import Mentions
from gratum_cli.query.types import of_result, quoted
from gratum_cli.values import free_name, show
from gratum_cli.values.column_types import TIME_KINDS
from gratum_cli.values.data_types import DataType, Types

if TYPE_CHECKING:
    from gratum_cli.query.store import Store

_T = TypeVar("_T")
_READING = ("SELECT", "CREATE", "SET")
_SETTINGS = {
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,  # else this module's variables would be tables
}


class Input(NamedTuple):
    name: str
    rows: Iterable[Batch]
    types: Callable[[], Types]  # to be asked once the rows have come


def run_query(sql: str, tables: Sequence[Input], ctx: Context) -> Batches:
    with _database(sql) as duck:
        mentions = duck.mentions([table.name for table in tables])
        for table in tables:
            for note in duck.load(table, mentions):
                ctx.note(note)
        if duck.may_write and not ctx.outputs.may_commit:
            raise Failure("the query was not run, since it may write and its input had faulty rows.")
        yield from duck.rows(ctx.reading.add_types)


@contextmanager
def _database(sql: str) -> Iterator["Database"]:
    """An empty database for this query. It is in memory, and spills to a private folder."""
    duckdb = import_extra("duckdb", "query")
    with tempfile.TemporaryDirectory(prefix="gratum-") as folder:
        try:
            with duckdb.connect(config=_SETTINGS | {"temp_directory": folder}) as connection:
                connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
                if "/" in sql:
                    connection.execute(DIVISION)
                yield Database(connection, _trimmed(sql, duckdb), duckdb)
        except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException) as error:
            raise UsageError(_message(error)) from error
        except duckdb.Error as error:
            raise Failure(_message(error)) from error


def _trimmed(sql: str, duckdb: Any) -> str:
    """Without its last semicolon: DuckDB cannot build on a query that has a comment after one."""
    data = sql.encode()
    starts = [at for at, kind in duckdb.tokenize(sql) if kind != duckdb.token_type.comment]
    return data[: starts[-1]].decode() if starts and data.startswith(b";", starts[-1]) else sql


def _message(error: Exception) -> str:
    lines = re.split(r"\s*\n\s*", str(error).partition("\n\nLINE ")[0].strip())
    text = re.sub(r"^[\w ]+ Error: ", "", " ".join(lines[:2])).removesuffix(" Candidate functions:")
    return f"{text[:1].lower()}{text[1:]}{'' if text.endswith(('.', '?', '!')) else '.'}"


class Database:
    def __init__(self, connection: Any, sql: str, duckdb: Any) -> None:
        self._statements = connection.extract_statements(sql)  # bad syntax shows before any row moves
        if not self._statements:
            raise UsageError("the query is empty.")
        self._connection, self._sql, self._unbound = connection, sql, duckdb.BinderException
        self._mistyped = (duckdb.BinderException, duckdb.ConversionException)
        self._stores: dict[str, Store] = {}
        self._unknown: list[str] = []  # tables with no rows, whose fields nothing has told

    @property
    def may_write(self) -> bool:
        """Whether a statement may change something outside this database, as COPY and ATTACH do."""
        kinds = {statement.type.name for statement in self._statements}.difference(_READING)
        # Any statement with a PIVOT in it is MULTI.
        return bool(re.search(r"\bcopy\b", self._sql, re.I) if kinds == {"MULTI"} else kinds)

    def mentions(self, tables: Sequence[str]) -> Mentions:
        return Mentions.of(self._sql, tables, self._connection)

    def load(self, table: Input, mentions: Mentions) -> list[str]:
        """Make a table of these rows. Returns notes on the columns that may surprise."""
        from gratum_cli.query.store import Store

        name, batches, types = table
        store = Store(self._connection, f"gratum_rows_{len(self._stores)}", Scaling.of(self._sql), mentions)
        store.load(batches)
        self._stores[name], store.known = store, types()
        store.show_as(name)
        self._unknown += [name] * (not store.fields)
        notes = []
        for column, field in store.fields.items():
            if field != column:
                notes.append(f"the field {show(field)} of {name} is the column {column}")
            if store.types[field].kind == "mixed" and column.lower() in self._sql.lower():
                notes.append(
                    f"{column} has values of several types, so it sorts and compares as JSON text; "
                    "as-double or as-text before this step gives it one"
                )
        return notes

    def rows(self, tell: Callable[[Types], None]) -> Iterator[Batch]:
        """The result of the last statement, whose types it tells first."""
        *earlier, last = self._statements
        for statement in earlier:
            self._with_times_or_text(partial(self._bind, statement))
        types, batches = self._with_times_or_text(partial(self._start, last))
        tell(types)
        yield from batches

    def _with_times_or_text(self, work: Callable[[], _T]) -> _T:
        """A statement that treats a date as text, as substr(day, 1, 7) does, gets all dates as text."""
        try:
            return work()
        except self._mistyped as error:
            kinds = {found.kind for store in self._stores.values() for found in store.types.values()}
            if kinds.isdisjoint(TIME_KINDS):
                raise
            for name, store in self._stores.items():
                store.show_as(name, reads_times=False)
            try:
                return work()
            except self._unbound as again:
                raise (error if "VARCHAR" in str(again) else again) from None

    def _start(self, statement: Any) -> tuple[Types, Iterable[Batch]]:
        """Run it as far as its first rows."""
        if (result := self._bind(statement)) is None:
            return {}, ()
        members: dict[str, str] = {}
        spellings: dict[str, dict[bytes, Raw]] = {}
        types: dict[str, DataType] = {}
        for at, (column, type) in enumerate(zip(result.columns, result.types), 1):
            name = free_name(column, members)
            members[name] = to_json(f"#{at}", type, trim=self._is_padded(column, type))
            if spelt := self._spellings(column, type):
                spellings[name] = spelt
            if known := self._known(column, type):
                types[name] = known
        self._connection.register(
            "gratum_result", result.project(f"encode({object_json(members)} || chr(10))")
        )
        self._wait_for(self._connection.execute, "FROM gratum_result")
        parts = iter(lambda: self._wait_for(self._connection.fetchmany, BATCH_ROWS), [])
        batches = (_respelt(Lines([line for (line,) in part]), spellings) for part in parts)
        return types, chain([Table({name: [] for name in members}), *islice(batches, 1)], batches)

    def _known(self, column: str, type: Any) -> DataType | None:
        """A copy of an input's column keeps its type, or its lack of one."""
        copies = {
            store.known.get(store.fields[source])
            for store, source in self._sources(column)
            if store.copied(source, type)
        }
        return copies.pop() if len(copies) == 1 else of_result(type)

    def _sources(self, column: str) -> Iterator[tuple["Store", str]]:
        """The input columns that a result's column may be a copy of."""
        renamed = re.findall(rf'[\s,.](\w+|"[^"]+")\s+as\s+"?{re.escape(column)}(?!\w)', self._sql, re.I)
        return product(self._stores.values(), [name.strip('"') for name in renamed] or [column])

    def _spellings(self, column: str, type: Any) -> dict[bytes, Raw]:
        """Those of the columns that it may be a copy of. They change no value."""
        found: dict[bytes, Raw] = {}
        for store, source in self._sources(column):
            found |= store.spellings(source, type)
        return found

    def _is_padded(self, column: str, type: Any) -> bool:
        """Whether the zeros that end a result's decimals may come from an input's type, not its values."""
        copied = [own for store, source in self._sources(column) if (own := store.copied(source, type))]
        return any(own.is_padded for own in copied) if copied else self._names_padded_column

    @cached_property
    def _names_padded_column(self) -> bool:
        return any(
            re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self._sql, re.I)
            for store in self._stores.values()
            for name, field in store.fields.items()
            if store.types[field].is_padded
        )

    def _wait_for(self, work: Callable[[Any], Any], argument: Any) -> Any:
        """Work in another thread, since DuckDB may run on after Ctrl-C until it is told to stop."""
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(work, argument)
            try:
                while wait([running], timeout=0.1).not_done:
                    pass
            finally:
                while not running.done():
                    self._connection.interrupt()
                    wait([running], timeout=0.1)
        return running.result()

    def _bind(self, statement: Any) -> Any:
        """Run a statement, or prepare a query. An empty input has whatever fields that asks of it."""
        names: list[str] = []
        while True:
            try:
                return self._wait_for(self._connection.sql, statement)
            except self._unbound as error:
                missing = re.search(r'[Cc]olumn (?:named )?"(.+?)"', str(error))
                if not (self._unknown and missing) or missing[1] in names:
                    raise
                names.append(missing[1])
            columns = ", ".join(f"NULL AS {quoted(name)}" for name in names)
            for table in self._unknown:
                self._connection.execute(
                    f"CREATE OR REPLACE TEMP VIEW {quoted(table)} AS SELECT {columns} LIMIT 0"
                )


def _respelt(batch: Batch, spellings: dict[str, dict[bytes, Raw]]) -> Batch:
    batch.load(spellings)
    columns = {name: batch.named(name).cells for name in spellings}
    return batch.set(
        {name: list(map(spellings[name].get, map(bytes, cells), cells)) for name, cells in columns.items()}
    )
