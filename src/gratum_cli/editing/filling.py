"""The two halves of fill-down-by: which rows to fill, and the filling."""

import ast
from itertools import compress, repeat
from operator import is_
from typing import Any

from gratum_cli.engine import ABSENT, Batch, Column, Rejected, Rejections, Scope
from gratum_cli.errors import UsageError
from gratum_cli.expressions import Expression, own_rows, parse
from gratum_cli.values import Row, is_blank
from gratum_cli.values import fields as paths


class Filler:
    def __init__(self, fields: list[str] | None) -> None:
        self._fields = fields
        self._last: dict[str, Any] = {}  # the cells of the last row that are not blank

    def fill(self, batch: Batch, mask: bytes) -> Batch:
        """Fill the rows that the mask allows."""
        if not batch:
            return batch
        fields = self._fields or list(dict.fromkeys([*batch.columns(), *self._last]))
        batch.load(fields)
        filled = {}
        for field in fields:
            if paths.spreads(field) and batch.nests([field]):
                raise UsageError(f"{field} is several values, and the row above has no one value for each.")
            if (cells := self._filled(field, batch.column(field), mask)) is not None:
                filled[field] = cells
        if any(any(map(is_, cells, repeat(ABSENT))) for cells in filled.values()):
            return _set_present(batch, filled)
        return batch.set(filled)

    def _filled(self, field: str, column: Column, mask: bytes) -> list[Any] | None:
        """The new cells, or None if they are the old ones."""
        if not column.has_blanks:
            self._last[field] = column.cells[-1]
            return None
        cells, above, changed = list(column.cells), self._last.pop(field, ABSENT), False
        for index, value in enumerate(column.values):
            if value is not None and value != "":
                above = cells[index]
            elif mask[index] and above is not ABSENT:
                cells[index], changed = above, True
            else:
                above = ABSENT
        if above is not ABSENT:
            self._last[field] = above
        return cells if changed else None


def _set_present(batch: Batch, columns: dict[str, list[Any]]) -> Batch:
    """Like `set`, but a field that nothing filled stays absent."""
    nested = any("." in field for field in columns)
    rows, put = (batch.rows(), paths.put) if nested else (batch.raw_rows(), dict.__setitem__)
    for field, cells in columns.items():
        for row, cell in compress(zip(rows, cells), Column(cells).present):
            put(row, field, cell)
    return batch.with_rows(rows)


class Condition:
    """It must see `prev` as filled, so it fills a copy of the fields that it reads, row by row."""

    def __init__(self, code: str, scope: Scope, fields: list[str] | None) -> None:
        self._holds = Expression(code, scope, own=["prev"])
        of_prev, whole = _uses_of_prev(code)
        self.needs = [*self._holds.needs, *of_prev]
        read = [name for field in self._holds.touches for name in (field, *dict(paths.splits(field)))]
        self.names = None if whole or self._holds.uses_row else list(dict.fromkeys([*read, *of_prev]))
        self._fields = fields if whole or fields is None else [f for f in fields if _reaches(f, of_prev)]
        self._prev: Row | None = None

    def test(self, batch: Batch) -> tuple[bytes, Rejections]:
        """A mask for the rows that are not at fault, and why the others are."""
        mask, faults, prev = bytearray(), {}, self._prev
        rows = own_rows(batch, self.names) if self.names else batch.rows()
        for index, (row, number) in enumerate(zip(rows, batch.numbers)):
            try:
                holds = prev is not None and bool(self._holds(row, number, prev))
            except Rejected as rejected:
                faults[index] = rejected.rejection
                continue
            if holds and prev and self._fields != []:
                self._fill(row, prev)
            mask.append(holds)
            prev = row
        self._prev = prev
        return bytes(mask), faults

    def _fill(self, row: Row, prev: Row) -> None:
        if self._fields is None:
            for name, value in prev.items():
                if row.get(name) in (None, "") and not is_blank(value):
                    row[name] = value
            return
        for field in self._fields:
            if is_blank(paths.get(row, field)) and not is_blank(value := paths.get(prev, field)):
                paths.put(row, field, value)


def _reaches(field: str, names: list[str]) -> bool:
    return any(name in names for name in (field, *dict(paths.splits(field))))


def _uses_of_prev(code: str) -> tuple[list[str], bool]:
    """The names in `prev.name` and `prev["name"]`, and whether `prev` is used in any other way."""

    def is_prev(node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id == "prev"

    nodes = list(ast.walk(parse(code.strip(), "eval")))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    names = []
    for node in nodes:
        if isinstance(node, ast.Attribute) and is_prev(node.value) and node not in called:
            names.append(node.attr)
        elif isinstance(node, ast.Subscript) and is_prev(node.value):
            names += [name] if isinstance(name := getattr(node.slice, "value", None), str) else []
    return names, len(names) < sum(map(is_prev, nodes))
