"""The interface that operators are written against."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from typing import Any, Self

from gratum_cli.engine.batches import repeated_keys
from gratum_cli.engine.batches.column import ABSENT, Column, as_columns
from gratum_cli.engine.batches.decoding import lines_of
from gratum_cli.engine.batches.selection import Selection
from gratum_cli.engine.batches.tails import appended, tails_of
from gratum_cli.values import Row, decode, decode_moved, decoder_for, encode_lines
from gratum_cli.values import fields as paths


class Batch(ABC):
    """Some rows, which never change: every method that edits gives a new batch.

    A `field` is a name or a dotted path; a `name` is always literal and top-level.
    """

    numbers: Sequence[int]  # each row's position in the step's input, or its line in a source's file
    origin: str | None = None  # that file
    has_header = False  # whether every row has every column, which are known even if there are no rows

    def __len__(self) -> int:
        return len(self.numbers)

    @abstractmethod
    def columns(self) -> dict[str, Column]:
        """Every top-level field, in first-seen order."""

    @abstractmethod
    def names(self) -> list[str]:
        """Their names alone, which for sparse rows is much cheaper."""

    @abstractmethod
    def may_nest(self) -> bool:
        """False only if no field holds an object."""

    @abstractmethod
    def named(self, name: str) -> Column: ...

    @abstractmethod
    def json(self) -> bytes:
        """The rows as JSON Lines."""

    @abstractmethod
    def raw_rows(self) -> list[Row]:
        """New dicts of opaque cells: cheaper than `rows` where values are only moved."""

    @abstractmethod
    def clip(self, fields: Mapping[str, str]) -> "Batch":
        """Only these fields, as `{new name: field}`. What a row lacks stays absent."""

    @abstractmethod
    def with_lines(self, lines: list[bytes] | bytes) -> "Batch":
        """The same positions with new content: one line for each row."""

    @abstractmethod
    def _select(self, selection: Selection) -> "Batch": ...

    @abstractmethod
    def _set(self, columns: Mapping[str, Column], create: bool) -> "Batch": ...

    @abstractmethod
    def _remove(self, names: Sequence[str]) -> "Batch": ...

    def load(self, fields: Iterable[str]) -> None:  # noqa: B027
        """Get ready for these fields at once, where that is cheaper than one by one."""

    def in_arrow(self, names: Iterable[str]) -> bool:
        """Whether it has rows, and any of these columns is in Arrow. This decodes nothing."""
        return False

    def frame(self) -> memoryview | None:
        """The rows as an Arrow frame, if that is cheaper than `json`. `Table.from_frame` reads it."""
        return None

    def lines(self) -> list[bytes]:
        """Each row as JSON, with its line end."""
        return lines_of(self.json())

    def rows(self, movable: bool = False) -> list[Row]:
        """New dicts of exact values. In `movable` ones a fraction is an opaque cell, which is cheaper."""
        lines = self.lines()
        rows = list(map(decoder_for(self.json(), decode_moved if movable else decode), lines))
        repeated_keys.check(lines, encode_lines(rows))
        return rows

    def column(self, field: str) -> Column:
        column = self.named(field)
        for parent, rest in paths.splits(field):
            if 0 in column.present and self.named(parent).nests:
                cells = paths.get_all(self.named(parent).movable, rest, ABSENT)
                if 1 in column.present:
                    cells = [inner if cell is ABSENT else cell for cell, inner in zip(column.cells, cells)]
                column = Column(cells)
        return column

    def has(self, field: str) -> bool:
        """Whether any row has the field."""
        return 1 in self.column(field).present

    def has_any(self, names: Collection[str]) -> bool:
        """Whether any row has any of these top-level fields."""
        self.load(names)
        return any(1 in self.named(name).present for name in names)

    def keep(self, mask: Iterable[int]) -> "Batch":
        """The rows whose flag is True."""
        flags = bytes(mask)
        return self._select(Selection(mask=flags)) if 0 in flags else self

    def take(self, indexes: Sequence[int]) -> "Batch":
        """The rows at these indexes, in that order; they may repeat."""
        return self._select(Selection(indexes=indexes))

    def without(self, indexes: Collection[int]) -> "Batch":
        return self._select(Selection.without(indexes, len(self))) if indexes else self

    def set(self, fields: Mapping[str, Column | list[Any]], create: bool = True) -> "Batch":
        """Overwrite or add fields. Without `create`, rows that lack one go on lacking it."""
        columns = {field: column.filled() for field, column in as_columns(fields).items()}
        if not self.nests(columns):
            return self._set(columns, create) if columns else self
        rows = self.rows(movable=True)
        for field, column in columns.items():
            if create:
                paths.put_all(rows, field, column.cells)
                continue
            for row, cell in zip(rows, column.cells):
                if paths.locate(row, field):
                    paths.put(row, field, cell)
        return self.with_rows(rows)

    def remove(self, fields: Sequence[str]) -> "Batch":
        if not self.nests(fields):
            return self._remove(fields)
        rows = self.rows(movable=True)
        paths.delete(rows, fields)
        return self.with_rows(rows)

    def with_rows(self, rows: Iterable[Row]) -> "Batch":
        """The same positions with new content: one dict of JSON values or cells for each row."""
        return self.with_lines(encode_lines(rows))

    def edited(self, mask: bytes, edit: Callable[["Batch"], "Batch"]) -> "Batch":
        """With what `edit` makes of the rows whose flag is True, each in its place."""
        if 1 not in mask:
            return self
        if 0 not in mask:
            return edit(self)
        new = iter(edit(self.keep(mask)).lines())
        return self.with_lines([next(new) if chosen else line for chosen, line in zip(mask, self.lines())])

    def tails(self, names: Mapping[str, str]) -> list[bytes]:
        """Each row's fields as `{name: new name}`, null if it lacks them, ready for `extended`."""
        self.load(names)
        return tails_of({new: self.named(name) for name, new in names.items()}, len(self))

    def extended(self, tails: list[bytes]) -> "Batch":
        """Each row with the fields of one tail at its end. No row has one of them."""
        return self.with_lines(appended(self.json(), tails))

    def appended(self, columns: Mapping[str, Column]) -> "Batch":
        """With these top-level fields at the end. No row has one of them."""
        return self._set({name: column.filled() for name, column in columns.items()}, create=True)

    def renamed(self, fields: Mapping[str, str]) -> "Batch | None":
        """With `{field: new field}`, if there is a quick way and no new name is taken."""
        return None

    def prepended(self, columns: Mapping[str, Column]) -> "Batch":
        """With these fields in front. No row has one of them."""
        heads = zip(*(column.cells for column in columns.values()))
        return self.with_rows(dict(zip(columns, head)) | row for head, row in zip(heads, self.raw_rows()))

    def numbered(self, numbers: Sequence[int], origin: str | None = None) -> Self:
        batch = copy(self)
        batch.numbers, batch.origin = numbers, origin
        return batch

    def __copy__(self) -> Self:
        """Not by `__reduce__`, which is for other processes."""
        batch = object.__new__(type(self))
        vars(batch).update(vars(self))
        return batch

    def nests(self, fields: Collection[str]) -> bool:
        """Whether any of these may lead into an object or a list, or to where a list is missing."""
        if any(paths.into_lists(field) and 0 in self.named(field).present for field in fields):
            return True
        parents = (parent for field in fields for parent, _ in paths.splits(field))
        return any(self.named(parent).nests for parent in parents)
