"""One load: the table that it needs, and its rows going in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from gratum_cli.databases.adapters import Json
from gratum_cli.databases.database import Database
from gratum_cli.databases.load.defining import Definer
from gratum_cli.databases.load.filling import Filler
from gratum_cli.databases.load.newer import with_versions
from gratum_cli.databases.load.refusals import culprits
from gratum_cli.databases.load.rows import SpooledRows
from gratum_cli.databases.load.upsert import Upsert
from gratum_cli.databases.tables import NewColumn, TableColumn, TableName
from gratum_cli.engine import INVALID_FORMAT, MISSING_DATA, Batch, Batches, Column, Context, Rejection
from gratum_cli.errors import Failure, UsageError
from gratum_cli.values import is_blank, nearest, show
from gratum_cli.values.data_types import Types


@dataclass
class Load:
    ctx: Context
    table: TableName
    mode: str
    keys: Sequence[str]
    alter: bool
    allow_empty: bool
    types: Types
    if_newer: str | None = None
    may_refuse: bool = False  # rows can be rejected for what the database says of them
    in_parts: bool = False
    made_table: bool = False
    _skipped: int = 0
    spool: SpooledRows = field(default_factory=SpooledRows)
    _new: Mapping[str, NewColumn] = field(default_factory=dict)

    def take(self, database: Database, columns: list[TableColumn] | None, batches: Batches) -> None:
        """Spool the rows, and fail at the first field that the table cannot take."""
        fields = 0
        for batch in batches:
            for key in self.keys:
                batch = _filled(batch, key, f"the key {key}", self.ctx)
            if newer := self.if_newer:
                batch = with_versions(_filled(batch, newer, newer, self.ctx), newer, self.ctx)
            self.spool.add(batch, self.may_refuse)
            if len(self.spool.types) > fields:
                fields = len(self._match(database, columns))
        if self.types:
            self._check_types()

    def _check_types(self) -> None:
        """Hold the values to --type, whatever the column is and however little its database checks."""
        from gratum_cli.formats.parquet.arrays import strict_array
        from gratum_cli.formats.parquet.types import to_arrow

        def check(name: str, column: Column, numbers: Sequence[int]) -> None:
            kind = to_arrow(self.types[name], self.spool.types[name])
            strict_array(column, name, kind, numbers, self.types[name])

        def why_not(name: str, column: Column, numbers: Sequence[int], rows: slice) -> str | None:
            try:
                check(name, Column(column.exact[rows]), numbers[rows])
            except Failure as failure:
                return str(failure).removeprefix(f"row {numbers[rows.start]}: ").rstrip(".")
            return None

        for numbers, columns in self.spool:
            for name in filter(columns.__contains__, self.types):
                try:
                    check(name, columns[name], numbers)
                except Failure:
                    if not self.may_refuse:
                        raise
                    for at, why in culprits(len(numbers), partial(why_not, name, columns[name], numbers)):
                        self.spool.refused[numbers[at]] = Rejection(INVALID_FORMAT, why)

    def try_target(self, database: Database) -> list[TableColumn] | None:
        """Fail before any row is read, where that can be known. Gives the columns that the table has."""
        database.check_name(self.table.name)
        database.check_writable()
        if not database.exists():
            return None
        with database.connected():
            return database.columns(self.table)

    def _match(self, database: Database, columns: list[TableColumn] | None) -> dict[str, TableColumn | None]:
        """The column for each field, or None where it needs a new one."""
        fields = self.spool.types
        exact = {column.name: column for column in columns or ()}
        folded = {name.lower(): column for name, column in exact.items() if name not in fields}
        matches = {name: exact.get(name) or folded.get(name.lower()) for name in fields}
        taken: dict[str, str] = {}
        for name, column in matches.items():
            if not column:
                database.check_name(name)
            target = column.name if column else name
            if (other := taken.setdefault(target.lower() if database.ignores_case else target, name)) != name:
                raise Failure(
                    f"the fields {show(other)} and {show(name)} differ only in case, so they would be "
                    "one column. Rename one with rename-fields."
                )
            if columns is not None and not column and not self.alter:
                hint = f"Did you mean {show(near)}? " if (near := nearest(name, exact)) else ""
                raise Failure(f"{self.table} has no column {show(name)}. {hint}--alter adds new columns.")
        return matches

    def define(self, database: Database) -> None:
        """Create the table, or add the columns that it lacks."""
        columns = database.columns(self.table)
        matches = self._match(database, columns)
        definer = Definer(database, self.table, self.keys, self.spool, self.types, self.ctx)
        if not self.spool.rows and not any(map(definer.told_type, matches)):
            if columns is None:
                self.ctx.note(f"no rows came, so {self.table} was not made")
            return
        new = self._new = {name: definer.new_column(name) for name, column in matches.items() if not column}
        definer.widen({name: column for name, column in matches.items() if column}, self.alter)
        if columns is not None:
            database.add_columns(self.table, new)
        elif new:
            database.create_table(self.table, new, [key for key in self.keys if key in new])
            self.made_table = True
        else:
            raise Failure(f"the rows have no fields, so {self.table} cannot be made.")
        if self.keys:
            database.index_for_upsert(self.table, [getattr(matches[key], "name", key) for key in self.keys])

    def fill(self, database: Database) -> None:
        columns = database.columns(self.table)
        if columns is None:
            return
        if emptied := self.mode == "replace" and database.has_rows(self.table):
            self._empty(database)
        if not self.spool.rows:
            return
        targets = {name: column for name, column in self._match(database, columns).items() if column}
        for name, column in list(targets.items()):
            if column.generated and name not in self.keys:
                self.ctx.note(f"{self.table} computes {column.name} itself, so that field was not loaded")
                del targets[name]
            elif self._is_json(name, column):
                targets[name] = column._replace(adapter=database.json_adapter(column.adapter))
        upsert = self._upsert(database, targets) if self.keys else None
        Filler(database, self.table, targets, self.spool, upsert, self.alter, self.may_refuse).fill()
        if upsert:
            self._skipped = len(upsert.skipped.difference(self.spool.refused))
        if emptied and len(self.spool.refused) == self.spool.rows and not self.allow_empty:
            raise Failure(f"every row was refused, so {self.table} was left as it is.")
        for sequence in database.advance_sequences(self.table, [column.name for column in targets.values()]):
            self.ctx.note(
                f"you may not move {sequence} past the loaded ids, so it may give one of them again"
            )

    def _upsert(self, database: Database, targets: Mapping[str, TableColumn]) -> Upsert:
        if self.if_newer and self.if_newer not in targets:
            raise Failure(f"{self.table} computes {self.if_newer} itself, so --if-newer cannot use it.")
        keys, version = (
            [targets[key].name for key in self.keys],
            self.if_newer and targets[self.if_newer].name,
        )
        return Upsert(database, self.table, targets.values(), keys, version)

    def _is_json(self, name: str, column: TableColumn) -> bool:
        """Whether a JSON column is copied to one, so that its strings are JSON's own. MariaDB's seem text."""
        known = self.ctx.types().get(name)
        is_json = isinstance(column.adapter, Json) or (name in self._new and self._new[name].spelt == "JSON")
        return is_json and known is not None and known.name == "json"

    def _empty(self, database: Database) -> None:
        if not self.spool.rows and not self.allow_empty:
            self.ctx.outputs.refuse_empty(str(self.table))
        for other in database.changed_by_emptying(self.table):
            raise Failure(
                f"emptying {self.table} would change the rows of {other} too, by its foreign key. "
                f"Use --mode upsert, or empty {other} first."
            )
        database.delete_rows(self.table)
        if database.has_policies(self.table) and database.has_rows(self.table):
            raise Failure(f"a row-level security policy of {self.table} forbids deleting some of its rows.")

    def reject_refused(self) -> None:
        """The step's last chance to. A row that is refused after this fails the load."""
        self.may_refuse = False
        for batch, rejections in self.spool.refusals():
            self.ctx.reject(batch, rejections)

    def note_skipped(self) -> None:
        if self._skipped:  # of many parts, one note will do
            count = "" if self.in_parts else f": {self._skipped:,}"
            self.ctx.note(
                f"skipped the rows whose {self.if_newer} was not newer than that of their key{count}"
            )


def _filled(batch: Batch, name: str, called: str, ctx: Context) -> Batch:
    values = batch.named(name).values
    if None not in values and "" not in values:
        return batch
    if batch.has(name) and name not in batch.columns():
        raise UsageError(f"{called} is inside an object. Put flatten before this step.")
    return ctx.keep(batch, [not is_blank(value) for value in values], f"{called} is blank", MISSING_DATA)
