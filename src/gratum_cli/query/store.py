"""One input of a query. Its cells are stored as JSON text, and typed by a view once all have been seen."""

from collections.abc import Iterable, Mapping
from itertools import accumulate, chain
from typing import Any

import pyarrow
from msgspec import Raw

from gratum_cli.engine import Batch, Column
from gratum_cli.engine.batches.arrow.columns import as_json_array
from gratum_cli.engine.batches.arrow.converting import in_arrow
from gratum_cli.engine.batches.arrow.without_pandas import keep_pandas_out
from gratum_cli.engine.batches.enlarging import enlarged
from gratum_cli.engine.batches.remote import ask_workers
from gratum_cli.engine.batches.sparse import gapless_columns, is_sparse
from gratum_cli.engine.profiling import Profiler
from gratum_cli.query.decimals import Scaling
from gratum_cli.query.json import to_json
from gratum_cli.query.naming import Mentions, column_name
from gratum_cli.query.narrowing import Narrowing
from gratum_cli.query.types import DuckType, quoted
from gratum_cli.values import free_name
from gratum_cli.values.column_types import TIME_KINDS, ColumnType
from gratum_cli.values.data_types import Types

keep_pandas_out()

_MAX_DEPTH = 20
_INSERT_BYTES = 2**22


class Store:
    """A field's cells are in a column of their own, but for those of sparse rows, which are in one map."""

    def __init__(self, connection: Any, table: str, scaling: Scaling, mentions: Mentions) -> None:
        self._mentions = mentions
        self._waiting: list[Any] = []  # record batches, since each INSERT has a price
        self._size = 0
        self._connection, self._table, self._scaling = connection, table, scaling
        self._profiler = Profiler(reads_text=True, depth=_MAX_DEPTH)
        self.types: dict[str, DuckType] = {}  # by field
        self.fields: dict[str, str] = {}  # by their column in the view
        self.known: Types = {}  # by field
        self._columns: dict[str, str] = {}
        self._map_keys: dict[str, int] = {}
        connection.execute(f"CREATE TEMP TABLE {table} (nothing BOOLEAN, sparse MAP(BIGINT, VARCHAR))")

    def load(self, batches: Iterable[Batch]) -> None:
        narrowing = None
        for batch in enlarged(batches):
            self._add(narrowing(batch) if narrowing else batch)
            if self._mentions.text is not None and not self._map_keys:
                known = tuple(self._profiler.types)
                narrowing = Narrowing(known, tuple(filter(self._mentions.__contains__, known)))
                ask_workers(batches, narrowing)
        self._insert()

    def _add(self, batch: Batch) -> None:
        cells = {"nothing": pyarrow.nulls(len(batch))}
        if is_sparse(batch):
            rows = batch.raw_rows()
            columns: Mapping[str, Column] = gapless_columns(rows)
            for field in columns:
                self._map_keys.setdefault(field, len(self._map_keys))
            cells["sparse"] = pyarrow.MapArray.from_arrays(
                list(accumulate(map(len, rows), initial=0)),
                list(map(self._map_keys.__getitem__, chain.from_iterable(rows))),
                as_json_array(in_arrow(Column(list(chain.from_iterable(map(dict.values, rows)))))),
            )
        else:
            columns = self._named_columns(batch)
            cells |= {self._column(field): as_json_array(column) for field, column in columns.items()}
        self._profiler.see(columns)
        part = pyarrow.record_batch(cells)
        if self._waiting and (part.schema != self._waiting[0].schema or self._size > _INSERT_BYTES):
            self._insert()
        self._waiting.append(part)
        self._size += part.nbytes

    def _named_columns(self, batch: Batch) -> dict[str, Column]:
        """A field that the query cannot see is only listed, for DuckDB's hints at a misspelt name."""
        columns = batch.columns()
        for field in columns:
            self._profiler.types.setdefault(field, ColumnType())
        return {field: in_arrow(column) for field, column in columns.items() if field in self._mentions}

    def _insert(self) -> None:
        if self._waiting:
            self._connection.register("gratum_batch", pyarrow.Table.from_batches(self._waiting))
            self._connection.execute(f"INSERT INTO {self._table} BY NAME FROM gratum_batch")
            self._connection.unregister("gratum_batch")
        self._waiting, self._size = [], 0

    def show_as(self, view: str, reads_times: bool = True) -> None:
        self.types = {field: self._type(field, reads_times) for field in self._profiler.types}
        self.fields = _by_column_name(self.types)
        typed = ", ".join(f"{self._value(field)} AS {quoted(name)}" for name, field in self.fields.items())
        self._connection.execute(
            f"CREATE OR REPLACE TEMP VIEW {quoted(view)} AS SELECT {typed or 'nothing'} FROM {self._table}"
        )

    def _type(self, field: str, reads_times: bool) -> DuckType:
        """Times stay text if one instant has several spellings, since only one could come back."""
        found = DuckType(self._profiler.types[field], self._scaling, self.known.get(field), reads_times)
        if found.kind in TIME_KINDS and found.is_respelt:
            text = self._text(field)
            counts = f"count(DISTINCT nullif({text}, 'null')) > count(DISTINCT {found.from_json(text)})"
            if self._connection.execute(f"SELECT {counts} FROM {self._table}").fetchone()[0]:
                return self._type(field, reads_times=False)
        return found

    def copied(self, column: str, type: Any) -> DuckType | None:
        """This column's own type, if a result of that type may be a copy of it."""
        own = self.types[self.fields[column]] if column in self.fields else None
        return own if own and own.sql and type == self._connection.sqltype(own.sql) else None

    def spellings(self, column: str, type: Any) -> dict[bytes, Raw]:
        """For a result that may be a copy of this column: how the input spelt what DuckDB spells otherwise.

        A value that came in several spellings has the first.
        """
        own = self.copied(column, type)
        if own is None or not own.is_respelt:
            return {}
        field = self.fields[column]
        found = self._connection.execute(
            f"SELECT encode(theirs), encode(arg_min(ours, place)) AS spelling FROM ("
            f"SELECT {to_json('typed', type, own.is_padded)} AS theirs, ours, place FROM ("
            f"SELECT {self._value(field)} AS typed, {self._text(field)} AS ours, rowid AS place "
            f"FROM {self._table}) WHERE ours <> 'null') GROUP BY theirs HAVING spelling <> encode(theirs)"
        )
        return {theirs: Raw(ours) for theirs, ours in found.fetchall()}

    def _column(self, field: str) -> str:
        if field not in self._columns:
            self._columns[field] = f"c{len(self._columns)}"
            self._connection.execute(f"ALTER TABLE {self._table} ADD COLUMN {self._columns[field]} VARCHAR")
        return self._columns[field]

    def _text(self, field: str) -> str:
        """SQL for a field's JSON text."""
        if field not in self._map_keys:
            return self._columns.get(field, "NULL")
        in_map = f"sparse[{self._map_keys[field]}]"
        return f"coalesce({self._columns[field]}, {in_map})" if field in self._columns else in_map

    def _value(self, field: str) -> str:
        return self.types[field].from_json(self._text(field))


def _by_column_name(fields: Iterable[str]) -> dict[str, str]:
    """DuckDB takes no empty name, and to it `id` and `ID` are one."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for field in fields:
        name = column_name(field)
        free = free_name(name.lower(), taken)
        taken.add(free)
        names[name + free.removeprefix(name.lower())] = field
    return names
