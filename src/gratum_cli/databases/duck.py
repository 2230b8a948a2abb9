"""SQL over rows, by DuckDB."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from gratum_cli.databases.duck_types import Shape, object_json, quoted, to_json
from gratum_cli.engine.batches import BATCH_ROWS, Batch, Column, Lines, Table
from gratum_cli.engine.errors import Failure, Interrupted, UsageError, import_extra
from gratum_cli.engine.fields import free_name
from gratum_cli.engine.values import encode_lines

_SETTINGS = {
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,  # else this module's variables would be tables
}


@contextmanager
def database() -> Iterator["Database"]:
    """An empty database in memory, which spills to a private folder."""
    duckdb = import_extra("duckdb", "query")
    with tempfile.TemporaryDirectory(prefix="gratum-") as folder:
        try:
            with duckdb.connect(config=_SETTINGS | {"temp_directory": folder}) as connection:
                connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
                yield Database(connection, duckdb.BinderException)
        except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException) as error:
            raise UsageError(_message(error)) from error
        except duckdb.Error as error:
            raise Failure(_message(error)) from error
        except RuntimeError as error:  # how DuckDB passes on what a signal handler raised
            raise error.__cause__ if isinstance(error.__cause__, Interrupted) else error from None


def _message(error: Exception) -> str:
    lines = re.split(r"\s*\n\s*", str(error).partition("\n\nLINE ")[0].strip())
    text = re.sub(r"^[\w ]+ Error: ", "", " ".join(lines[:2]))
    return f"{text[:1].lower()}{text[1:]}{'' if text.endswith(('.', '?', '!')) else '.'}"


class Database:
    def __init__(self, connection: Any, unbound: type[Exception]) -> None:
        self._connection, self._unbound = connection, unbound
        self._tables = 0
        self._unknown: list[str] = []  # tables with no rows, whose fields nothing has told

    def check(self, sql: str) -> None:
        """Find a slip in the syntax before any row moves."""
        if not self._connection.extract_statements(sql):
            raise UsageError("the query is empty.")

    def load(self, name: str, batches: Iterable[Batch]) -> dict[str, str]:
        """Make a table of these rows. Returns the fields whose column had to get another name.

        Cells are stored as JSON text, and typed by a view once all of them have been seen.
        """
        import pyarrow

        self._tables += 1
        store, execute = f"gratum_rows_{self._tables}", self._connection.execute
        execute(f"CREATE TEMP TABLE {store} (nothing BOOLEAN)")
        shapes: defaultdict[str, Shape] = defaultdict(Shape)
        stored: dict[str, str] = {}
        for batch in batches:
            cells = {"nothing": pyarrow.nulls(len(batch))}
            for field, column in batch.columns().items():
                if field not in stored:
                    stored[field] = f"c{len(stored)}"
                    execute(f"ALTER TABLE {store} ADD COLUMN {stored[field]} VARCHAR")
                shapes[field].see(column)
                cells[stored[field]] = _json_texts(column)
            self._connection.register("gratum_batch", pyarrow.table(cells))
            execute(f"INSERT INTO {store} BY NAME FROM gratum_batch")
            self._connection.unregister("gratum_batch")
        names = _column_names(stored)
        typed = [f"{shapes[field].from_json(stored[field])} AS {quoted(names[field])}" for field in stored]
        execute(f"CREATE TEMP VIEW {quoted(name)} AS SELECT {', '.join(typed) or 'nothing'} FROM {store}")
        self._unknown += [name] * (not stored)
        return {field: column for field, column in names.items() if field != column}

    def query(self, sql: str) -> Iterator[Batch]:
        """The rows of the last statement."""
        try:
            result = self._connection.sql(sql)
        except self._unbound:
            if not self._unknown:
                raise
            result = self._without_rows(sql)
        if result is None:
            return
        members: dict[str, str] = {}
        for at, (name, type) in enumerate(zip(result.columns, result.types), 1):
            members[free_name(name, members)] = to_json(f"#{at}", type)
        yield Table({name: [] for name in members})
        lines = result.project(f"encode({object_json(members)} || chr(10))")
        for found in lines.to_arrow_reader(BATCH_ROWS):
            yield Lines(found.column(0).to_pylist())

    def _without_rows(self, sql: str) -> Any:
        """An empty input has whatever fields the query asks of it."""
        names: list[str] = []
        while True:
            try:
                return self._connection.sql(sql)
            except self._unbound as error:
                missing = re.search(r'[Cc]olumn (?:named )?"(.+?)"', str(error))
                if not missing or missing[1] in names:
                    raise
                names.append(missing[1])
            columns = ", ".join(f"NULL AS {quoted(name)}" for name in names)
            for table in self._unknown:
                self._connection.execute(
                    f"CREATE OR REPLACE TEMP VIEW {quoted(table)} AS SELECT {columns} LIMIT 0"
                )


def _json_texts(column: Column) -> Any:
    import pyarrow.compute

    lines = pyarrow.array([encode_lines(column.cells)], pyarrow.large_string())
    return pyarrow.compute.split_pattern(lines, "\n").flatten()[:-1]


def _column_names(fields: Iterable[str]) -> dict[str, str]:
    """DuckDB takes no empty name, and to it `id` and `ID` are one."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for field in fields:
        name = field.replace("\0", "") or "column"
        free = free_name(name.lower(), taken)
        taken.add(free)
        names[field] = name + free.removeprefix(name.lower())
    return names
