"""Upsert through a scratch table.

ON CONFLICT and ON DUPLICATE KEY would not do: they need a unique index, refuse a row that lacks a NOT NULL
column even where it only updates, and in MySQL match on any unique column.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import sqlalchemy as sa

from gratum_cli.databases.adapters import Whole
from gratum_cli.databases.database import Database
from gratum_cli.databases.load.newer import newer_flags
from gratum_cli.databases.tables import Chunk, TableColumn, TableName
from gratum_cli.errors import Failure

_ROWS, _KEYS = TableName("gratum_upsert"), TableName("gratum_upsert_keys")
_PLACE = "gratum_place"


class Upsert:
    def __init__(
        self,
        database: Database,
        table: TableName,
        columns: Iterable[TableColumn],
        keys: Sequence[str],
        version: str | None,
    ) -> None:
        self.database, self.table, self.keys = database, table, keys
        self.version = version  # the column of --if-newer
        self.skipped: set[int] = set()  # the numbers of the rows that were not newer
        self.columns = {column.name: column for column in columns}
        self._has_policies = database.has_policies(table)
        self._compares_exactly = database.compares_exactly(table)
        self._make_scratch(_ROWS, sorted(self.columns))
        self._make_scratch(_KEYS, keys, f", 0 AS {_PLACE}")

    def _make_scratch(self, scratch: TableName, names: Iterable[str], more: str = "") -> None:
        # The outer join copies the columns' types without their NOT NULL.
        picked = ", ".join(f"t.{self.database.quote(name)}" for name in names) + more
        joined = f"(SELECT 1) one LEFT JOIN {self.database.quote(self.table)} t ON 1 = 0"
        self.database.provide_scratch(scratch, f"SELECT {picked} FROM {joined} WHERE 1 = 0")

    def merged(self, chunk: Chunk, sparse: Mapping[str, bytes]) -> Iterator[Chunk]:
        """The rows as chunks in none of which a key repeats, so that the last value of each field wins."""
        identities = list(zip(*(chunk.columns[key] for key in self.keys)))
        firsts = self._firsts(chunk)
        if self.version and 0 in (flags := self._are_newer(self.version, chunk, identities, firsts)):
            chunk, identities = chunk.keep(flags), list(compress(identities, flags))
            sparse = {name: bytes(compress(present, flags)) for name, present in sparse.items()}
            if not identities:
                return
            firsts = self._firsts(chunk)
        if not sparse and not firsts and len(set(identities)) == len(identities):
            yield chunk
            return
        # Another spelling of a key waits for the next round, where the database matches it by its own rule.
        rounds: dict[int, dict[Any, list[int]]] = {}
        latest: dict[int, tuple[Any, int]] = {}
        for at, identity in enumerate(identities):
            first = firsts.get(at, at)
            spelling, turn = latest.get(first, (identity, 0))
            turn += spelling != identity
            latest[first] = identity, turn
            rounds.setdefault(turn, {}).setdefault(identity, []).append(at)
        for places in rounds.values():
            yield from _one_row_each(chunk, sparse, places.values())

    def _are_newer(
        self, name: str, chunk: Chunk, identities: Sequence[Any], firsts: Mapping[int, int]
    ) -> bytes:
        target, scratch = _clause(self.table, self.columns), _clause(_KEYS, [*self.keys, _PLACE])
        same_key = [target.c[key] == scratch.c[key] for key in self.keys]
        self._insert_keys(chunk)
        # Locked, so that no other writer can make a row newer before it is updated.
        query = sa.select(scratch.c[_PLACE], target.c[name]).where(*same_key).with_for_update()
        stored = self.database.connection.execute(query).all()
        self.database.clear_scratch(_KEYS)
        seen: dict[Any, int] = {}
        earliest = [seen.setdefault(identity, firsts.get(at, at)) for at, identity in enumerate(identities)]
        flags = newer_flags(name, chunk.columns[name], earliest, stored)
        self.skipped.difference_update(chunk.numbers)  # after a refusal they are judged again
        self.skipped.update(number for number, is_newer in zip(chunk.numbers, flags) if not is_newer)
        return flags

    def _insert_keys(self, chunk: Chunk) -> None:
        keys = {key: chunk.columns[key] for key in self.keys}
        self.database.insert(_KEYS, [Chunk({**keys, _PLACE: list(range(len(chunk.numbers)))}, chunk.numbers)])

    def _firsts(self, chunk: Chunk) -> dict[int, int]:
        """For each row whose key the database takes for that of an earlier one, the first such row.

        Only it knows whether "a" is "A", or 1.0 is 1.00.
        """
        database, keys = self.database, {key: chunk.columns[key] for key in self.keys}
        if self._compares_exactly or all(
            isinstance(self.columns[key].adapter, Whole) or set(map(type, values)) == {int}
            for key, values in keys.items()
        ):
            return {}
        self._insert_keys(chunk)
        names = database.listed(keys)
        # The union gives the keys their collation, which SQLite does not copy to a new table.
        pairs = database.run(
            f"SELECT * FROM (SELECT {_PLACE}, min({_PLACE}) OVER (PARTITION BY {names}) AS earliest FROM ("
            f"SELECT {names}, 0 AS {_PLACE} FROM {database.quote(self.table)} WHERE 1 = 0 "
            f"UNION ALL SELECT {names}, {_PLACE} FROM {_KEYS}) collated) ranked WHERE {_PLACE} <> earliest"
        ).all()
        database.clear_scratch(_KEYS)
        return dict(map(tuple, pairs))

    def write(self, chunks: Iterable[Chunk]) -> None:
        database, execute = self.database, self.database.connection.execute
        target, scratch = _clause(self.table, self.columns), _clause(_ROWS, self.columns)
        same_key = [target.c[key] == scratch.c[key] for key in self.keys]
        for chunk in chunks:
            database.insert(_ROWS, [chunk])
            given = [name for name in chunk.columns if not self.columns[name].generated]
            changes = {}
            for name in given:
                if name in self.keys:
                    continue
                if not self.columns[name].fixed:
                    changes[target.c[name]] = scratch.c[name]
                elif execute(sa.select(1).where(*same_key, target.c[name] != scratch.c[name])).first():
                    raise Failure(
                        f"a row would change {name} in {self.table}, which is GENERATED ALWAYS. "
                        "Leave that field out, or make it the key."
                    )
            updated = execute(sa.update(target).where(*same_key).values(changes)) if changes else None
            known = execute(sa.delete(scratch).where(sa.exists().where(*same_key).correlate(scratch)))
            if self._has_policies and updated and updated.rowcount < known.rowcount:
                raise Failure(
                    f"a row-level security policy of {self.table} forbids updating some of the rows."
                )
            if known.rowcount < len(chunk.numbers):
                into = database.insert_into(self.table, given)
                database.run(f"{into} SELECT {database.listed(given)} FROM {_ROWS}")
            database.clear_scratch(_ROWS)


def _one_row_each(chunk: Chunk, sparse: Mapping[str, bytes], places: Iterable[list[int]]) -> Iterator[Chunk]:
    """Each list of places becomes one row, in a chunk of rows with like fields."""
    groups: dict[tuple[str, ...], list[tuple[int, dict[str, Any]]]] = {}
    for same_key in places:
        row = {
            name: values[at]
            for at in same_key
            for name, values in chunk.columns.items()
            if name not in sparse or sparse[name][at]
        }
        groups.setdefault(tuple(row), []).append((chunk.numbers[same_key[-1]], row))
    for names, members in groups.items():
        columns: dict[str, Sequence[Any]] = {name: [row[name] for _, row in members] for name in names}
        yield Chunk(columns, [number for number, _ in members])


def _clause(table: TableName, columns: Iterable[str]) -> sa.TableClause:
    quoted: list[sa.ColumnClause[Any]] = [sa.column(sa.quoted_name(name, True)) for name in columns]
    return sa.table(sa.quoted_name(table.name, True), *quoted, schema=table.schema)
