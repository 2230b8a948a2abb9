"""The two shapes of a joined row. Each holds the right rows, of which NO_ROW is one with only nulls."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from gratum_cli.engine import fields as paths
from gratum_cli.engine.batches import Batch, Column, Selection, Table
from gratum_cli.engine.values import Row

NO_ROW = -1
_SUFFIX = "_right"


class Paired:
    """`{"left": …, "right": …}`."""

    def __init__(self) -> None:
        self._rows: list[Any] = []

    def hold(self, right: Batch) -> None:
        self._rows += _objects(right)

    def spans(self, left: Batch) -> Iterator[Batch]:
        yield left

    def joined(self, left: Batch, rights: list[int]) -> Batch:
        found = [None if index == NO_ROW else self._rows[index] for index in rights]
        return left.with_rows({"left": row, "right": match} for row, match in zip(_objects(left), found))

    def alone(self, rights: list[int]) -> Batch:
        return Table({"left": [None] * len(rights), "right": [self._rows[index] for index in rights]})


def _objects(batch: Batch) -> Iterator[msgspec.Raw]:
    return map(msgspec.Raw, map(bytes.strip, batch.lines()))


class Merged:
    """The left row, then the right row's fields but for its key."""

    def __init__(self, keys: Sequence[str], right_keys: Sequence[str], pads_left: bool) -> None:
        self._keys, self._right_keys, self._pads_left = keys, right_keys, pads_left
        self._key_cells: list[list[Any]] = [[] for _ in keys]
        self._cells: dict[str, list[Any]] = {}  # each ends with the null of NO_ROW
        self._size = 0
        self._left_names: dict[str, None] = {}
        self._taken = set(keys)
        self._names: dict[str, str] = {}  # of the right fields, in joined rows

    def hold(self, right: Batch) -> None:
        columns = {name: column for name, column in right.columns().items() if name not in self._right_keys}
        for name in columns:
            if name not in self._cells:
                self._cells[name] = [None] * (self._size + 1)
        for name, cells in self._cells.items():
            cells[-1:-1] = columns[name].filled().cells if name in columns else [None] * len(right)
        for field, cells in zip(self._right_keys, self._key_cells if self._pads_left else ()):
            cells += right.column(field).cells
        self._size += len(right)
        self._names = self._free_names(self._taken)

    def spans(self, left: Batch) -> Iterator[Batch]:
        """The batch, cut before each row that takes a right field's name. Join a span before the next."""
        if not left:
            yield left
        while left:
            own = left.columns() if self._needs_all_names(left) else {}
            left.load(self._names.values())
            columns = own | {name: left.column(name) for name in self._names.values()}
            firsts = {name: column.present.find(1) for name, column in columns.items()}
            cut = min((firsts[name] for name in self._names.values() if firsts[name] >= 0), default=len(left))
            come = [name for name, first in firsts.items() if 0 <= first < max(cut, 1)]
            self._left_names |= dict.fromkeys(name for name in come if name in own)
            self._taken.update(come)
            if cut == 0:
                self._names = self._free_names(self._taken)
                continue
            yield left if cut == len(left) else left.take(range(cut))
            left = left.take(range(cut, len(left)))

    def joined(self, left: Batch, rights: list[int]) -> Batch:
        # The names in a mere header do not last, since a shell pipe would not know them.
        names = self._names if left else self._free_names(self._taken | set(left.columns()))
        return left.set(self._right_columns(names, rights))

    def alone(self, rights: list[int]) -> Batch:
        keys = zip(*(Selection(indexes=rights).of(cells) for cells in self._key_cells))
        blank = Table({}, range(1, len(rights) + 1)).with_rows(map(self._blank_left, keys))
        return blank.set(self._right_columns(self._names, rights))

    def _blank_left(self, key: Iterable[Any]) -> Row:
        row: Row = dict(self._left_names)
        for field, cell in zip(self._keys, key):
            if field not in row and (
                parent := next((at for at, _ in paths.splits(field) if at in row), None)
            ):
                holder, inside = row, field[len(parent) + 1 :].split(".")
                for name in (parent, *inside[:-1]):
                    holder[name] = holder = holder.get(name) or {}
            paths.put(row, field, cell)
        return row

    def _right_columns(self, names: dict[str, str], rights: list[int]) -> dict[str, Column | list[Any]]:
        selection = Selection(indexes=rights)
        return {names[field]: selection.of(cells) for field, cells in self._cells.items()}

    def _needs_all_names(self, left: Batch) -> bool:
        """To find them is slow for JSON lines, and of use only to pad or to tell which suffix is free."""
        return self._pads_left or isinstance(left, Table) or _SUFFIX.encode() in left.json()

    def _free_names(self, taken: set[str]) -> dict[str, str]:
        names, used = {}, taken | set(self._cells)
        for field in self._cells:
            name = field
            while field in taken and name in used:
                name += _SUFFIX
            names[field] = name
            used.add(name)
        return names
