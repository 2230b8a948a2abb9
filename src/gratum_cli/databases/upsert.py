"""Upsert through a scratch table.

ON CONFLICT and ON DUPLICATE KEY would not do: they need a unique index, refuse a row that lacks a NOT NULL
column even where it only updates, and in MySQL match on any unique column.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from gratum_cli.databases.database import Database
from gratum_cli.databases.tables import Chunk, TableName

_SCRATCH = TableName("gratum_upsert")


def merged(chunk: Chunk, sparse: Mapping[str, bytes], keys: Sequence[str]) -> Iterator[Chunk]:
    """One row for each key, with the last value of each field, in chunks of rows with like fields."""
    identities = list(zip(*(chunk.columns[key] for key in keys)))
    if not sparse and len(set(identities)) == len(identities):
        yield chunk
        return
    rows: dict[Any, dict[str, Any]] = {}
    for at, (identity, values) in enumerate(zip(identities, zip(*chunk.columns.values()))):
        rows.setdefault(identity, {}).update(
            (name, value)
            for name, value in zip(chunk.columns, values)
            if name not in sparse or sparse[name][at]
        )
    numbers = dict(zip(identities, chunk.numbers))
    groups: dict[tuple[str, ...], list[Any]] = {}
    for identity, row in rows.items():
        groups.setdefault(tuple(row), []).append(identity)
    for names, members in groups.items():
        columns: dict[str, Sequence[Any]] = {name: [rows[one][name] for one in members] for name in names}
        yield Chunk(columns, [numbers[one] for one in members])


@contextmanager
def upserting(
    database: Database, table: TableName, columns: Sequence[str], keys: Sequence[str]
) -> Iterator[Callable[[Iterable[Chunk]], None]]:
    """A function that writes chunks, in none of which a key repeats."""
    target, scratch = _clause(table, columns), _clause(_SCRATCH, columns)
    same_key = [target.c[key] == scratch.c[key] for key in keys]
    execute = database.connection.execute

    def write(chunks: Iterable[Chunk]) -> None:
        for chunk in chunks:
            database.insert(_SCRATCH, [chunk])
            if changes := {target.c[name]: scratch.c[name] for name in chunk.columns if name not in keys}:
                execute(sa.update(target).where(*same_key).values(changes))
            known = execute(sa.delete(scratch).where(sa.exists().where(*same_key).correlate(scratch)))
            if known.rowcount < len(chunk.numbers):
                names = database.listed(chunk.columns)
                database.run(f"INSERT INTO {database.quote(table)} ({names}) SELECT {names} FROM {_SCRATCH}")
            database.clear_scratch(_SCRATCH)

    # The outer join copies the columns' types without their NOT NULL.
    picked = ", ".join(f"t.{database.quote(name)}" for name in columns)
    database.run(
        f"CREATE TEMPORARY TABLE {_SCRATCH} AS SELECT {picked} "
        f"FROM (SELECT 1) one LEFT JOIN {database.quote(table)} t ON 1 = 0 WHERE 1 = 0"
    )
    yield write
    database.drop_scratch(_SCRATCH)


def _clause(table: TableName, columns: Sequence[str]) -> sa.TableClause:
    quoted: list[sa.ColumnClause[Any]] = [sa.column(sa.quoted_name(name, True)) for name in columns]
    return sa.table(sa.quoted_name(table.name, True), *quoted, schema=table.schema)
