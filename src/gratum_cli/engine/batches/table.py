"""Rows held by column, as tabular sources give them. Every row has every column."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any, Self

from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import (
    ABSENT,
    MIN_ARROW_ROWS,
    Column,
    as_columns,
    encode_columns,
    mostly_in_arrow,
)
from gratum_cli.engine.batches.lines import Lines
from gratum_cli.engine.batches.selection import Selection
from gratum_cli.values import Row


class Table(Batch):
    has_header = True
    _frame: bytes | None = None  # that it was read from

    def __init__(self, columns: Mapping[str, Column | list[Any]], numbers: Sequence[int] | None = None):
        """From lists of JSON values or cells. With no rows it still tells a sink the header."""
        self._columns = as_columns(columns)
        if numbers is None:
            numbers = range(1, len(next(iter(self._columns.values())).cells) + 1 if columns else 1)
        self.numbers = numbers

    def __reduce__(self) -> tuple[Any, ...]:
        if frame := self.frame():
            numbers = self.numbers if isinstance(self.numbers, range) else list(self.numbers)
            return type(self).from_frame, (bytes(frame), numbers, self.origin)
        if self:
            return self.with_lines(self.json()).__reduce__()
        return Table, ({name: [] for name in self._columns},)

    @classmethod
    def from_frame(
        cls, frame: bytes, numbers: Sequence[int] | None = None, origin: str | None = None
    ) -> Self:
        from gratum_cli.engine.batches.arrow.frames import from_frame

        columns, rows = from_frame(frame)
        numbers = range(1, rows + 1) if numbers is None else numbers
        table = cls(columns, numbers).numbered(numbers, origin)
        table._frame = frame
        return table

    def frame(self) -> memoryview | None:
        if self._frame:
            return memoryview(self._frame)
        if not mostly_in_arrow(self._columns, len(self)):
            return None
        from gratum_cli.engine.batches.arrow.frames import to_frame

        return to_frame(self._columns)

    def columns(self) -> dict[str, Column]:
        return dict(self._columns)

    def names(self) -> list[str]:
        return list(self._columns)

    def may_nest(self) -> bool:
        return any(column.has_objects for column in self._columns.values())

    def in_arrow(self, names: Iterable[str]) -> bool:
        return bool(self) and any(self.named(name).in_arrow for name in names)

    def named(self, name: str) -> Column:
        return self._columns.get(name) or Column([ABSENT] * len(self))

    def has(self, field: str) -> bool:
        return field in self._columns or super().has(field)

    def json(self) -> bytes:
        return encode_columns(self._columns, len(self))

    def raw_rows(self) -> list[Row]:
        columns = self._columns
        rows = zip(*(column.cells for column in columns.values())) if columns else [()] * len(self)
        return [dict(zip(columns, cells)) for cells in rows]

    def with_lines(self, lines: list[bytes] | bytes) -> Lines:
        return Lines(lines, self.numbers, self.origin)

    def prepended(self, columns: Mapping[str, Column]) -> Batch:
        return self._derive({name: column.filled() for name, column in columns.items()} | self._columns)

    def clip(self, fields: Mapping[str, str]) -> Batch:
        if all(field in self._columns for field in fields.values()):
            return self._derive({name: self._columns[field] for name, field in fields.items()})
        return self.with_lines(self.json()).clip(fields)

    def _select(self, selection: Selection) -> Batch:
        batch = self._derive({name: column.select(selection) for name, column in self._columns.items()})
        batch.numbers = selection.of_numbers(self.numbers)
        return batch

    def _set(self, columns: Mapping[str, Column], create: bool) -> Batch:
        changed = {name: column for name, column in columns.items() if create or name in self._columns}
        return self._derive(self._columns | changed)

    def _remove(self, names: Sequence[str]) -> Batch:
        return self._derive({name: column for name, column in self._columns.items() if name not in names})

    def _derive(self, columns: dict[str, Column]) -> Self:
        batch = copy(self)
        batch._columns, batch._frame = columns, None
        return batch


def tabulated(batch: Batch) -> Batch:
    """The same rows in Arrow if they are flat, with null for what a row lacks. For flat formats."""
    if batch.has_header or len(batch) < MIN_ARROW_ROWS or batch.may_nest():
        return batch
    from gratum_cli.engine.batches.arrow.tabulating import columns_of

    columns = columns_of(batch.json(), len(batch))
    return Table(columns, batch.numbers) if columns else batch


class PipedTable(Table):
    """Columns that came down a pipe in place of JSON Lines, and so must tell no more than those would."""

    def _select(self, selection: Selection) -> Batch:
        return super()._select(selection) if selection else Lines([], (), self.origin)
