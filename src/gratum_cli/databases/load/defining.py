"""The columns that a load makes or widens."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from gratum_cli.databases.database import Database
from gratum_cli.databases.load.choosing import from_values, suits, wider
from gratum_cli.databases.load.rows import SpooledRows
from gratum_cli.databases.tables import NewColumn, TableColumn, TableName
from gratum_cli.engine import Column, Context
from gratum_cli.values.data_types import TEXT, DataType, Types, narrowed

_MAY_WIDEN = ("integer", "decimal", "date", "timestamp", "list")


@dataclass
class Definer:
    database: Database
    table: TableName
    keys: Sequence[str]
    spool: SpooledRows
    declared: Types
    ctx: Context

    def told_type(self, field: str) -> DataType | None:
        """The type that --type or the source gives it, if any."""
        if field in self.declared:
            return self.declared[field]
        known = narrowed(self.ctx.types().get(field), self.spool.types[field])
        if known and not self._suits(known, field):
            self.ctx.note(f"{field} has values that {known} cannot hold here, so they chose its type")
            return None
        return known

    def new_column(self, field: str) -> NewColumn:
        values, told = self.spool.types[field], self.told_type(field)
        wanted = told or from_values(values)
        spelt = self.database.type_for(
            wanted, values, len(self.keys) * (field in self.keys), is_told=bool(told)
        )
        if (
            "TEXT" in spelt
            and values.is_changed_as_text
            and not (wanted and wanted.name == "json")
            and told != TEXT
        ):
            self.ctx.note(f"{field} is a text column, since no other type holds all its values")
        is_guess = not told or told.system == "as"
        return NewColumn(spelt, is_open=is_guess and (not wanted or wanted.name in _MAY_WIDEN))

    def widen(self, columns: Mapping[str, TableColumn], alter: bool) -> None:
        """Without --alter, only the columns whose types a load took from its values."""
        for field, column in columns.items():
            values = self.spool.types[field]
            if not (column.type and values.kinds and (alter or column.is_open)) or column.generated:
                continue
            if column.is_open and column.type.name == "text":
                self._give_first_type(field, column)
            elif (wanted := wider(column.type, values)) and not self._suits(column.type, field):
                spelt = self.database.type_for(wanted, values, is_told=True)
                if self.database.change_type(self.table, column, spelt):
                    self.ctx.note(f"widened {column.name} from {column.adapter.declared} to {spelt}")

    def _give_first_type(self, field: str, column: TableColumn) -> None:
        """The column was made when the field had only blanks."""
        if self.database.has_text(self.table, column.name):
            return
        if (self.told_type(field) or from_values(self.spool.types[field]) or TEXT).name != "text":
            self.database.give_type(self.table, column, self.new_column(field))

    def _suits(self, known: DataType, field: str) -> bool:
        return suits(known, self.spool.types[field], self._columns(field), self.database.has_infinity)

    def _columns(self, field: str) -> Iterator[Column]:
        return (columns[field] for _, columns in self.spool if field in columns)
