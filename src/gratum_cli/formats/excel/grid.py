"""The rectangle of a sheet that holds its cells. Rows and columns count from the sheet's corner, from 0."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import time
from functools import cached_property
from itertools import chain, islice, repeat
from typing import Any

from gratum_cli.formats.excel.book import Book, Cells


class Grid:
    def __init__(self, book: Book, title: str, formulas: bool, fill_merged: bool) -> None:
        self._sheet = sheet = book.sheet(title, fill_merged)
        self._merges = sheet.merged_cell_ranges if fill_merged else []
        self._book, self._title = book, title
        texts = book.formulas(title) if formulas else {}
        self._formulas: dict[int, dict[int, str]] = defaultdict(dict)
        for (row, column), text in texts.items():
            self._formulas[row][column] = text
        corners = [*texts, *filter(None, (sheet.start, sheet.end))] or [(-1, 0)]
        self.bottom = max(row for row, _ in corners)
        self._left = min(column for _, column in corners)
        self.width = max(column for _, column in corners) - self._left + 1

    def rows(self, start: int, merged: bool = True) -> Iterator[list[Any]]:
        rows = self._stored()
        return islice(self._filled(rows) if merged and self._merges else rows, start, None)

    def first_filled(self, start: int) -> int | None:
        rows = enumerate(self.rows(start, merged=False), start)
        return next((at for at, row in rows if is_filled(row)), None)

    def span(self, header: Sequence[Any], start: int) -> slice:
        """The columns of the table: a title may reach past them, on either side."""
        used = [at for at, cell in enumerate(header) if _shows(cell)]
        left, right = (used[0], used[-1] + 1) if used else (self.width, 0)
        for row in self.rows(start):
            if right - left == self.width:
                break
            for at in chain(range(left), range(right, self.width)):
                if _shows(row[at]):
                    left, right = min(left, at), max(right, at + 1)
        return slice(left, right)

    @cached_property
    def _early_dates(self) -> Cells:
        return self._book.early_dates(self._title)

    def _stored(self) -> Iterator[list[Any]]:
        stored: Iterator[list[Any]] = self._sheet.iter_rows(empty_as_none=True, preserve_errors=True)
        margin = [None] * (self._sheet.start[1] - self._left if self._sheet.start else 0)
        for at, row in zip(range(self.bottom + 1), chain(stored, repeat([]))):
            if len(row) < self.width:
                row = margin + row + [None] * (self.width - len(margin) - len(row))
            if time in map(type, row) and (early := self._early_dates):
                row = [
                    early.get((at, column), cell) if type(cell) is time else cell
                    for column, cell in enumerate(row, self._left)
                ]
            if at in self._formulas:
                for column, value in self._formulas[at].items():
                    row[column - self._left] = value
            yield row

    def _filled(self, rows: Iterator[list[Any]]) -> Iterator[list[Any]]:
        """With the value of each merged range in all of its cells."""
        starting: dict[int, list[tuple[int, range]]] = defaultdict(list)
        for (top, left), (bottom, right) in self._merges:
            if columns := range(left - self._left, min(right - self._left + 1, self.width)):
                starting[top] += [(bottom, columns)] * (columns.start >= 0)
        active: list[tuple[int, range, Any]] = []
        for at, row in enumerate(rows):
            active = [merge for merge in active if merge[0] >= at]
            active += [(bottom, columns, row[columns.start]) for bottom, columns in starting.get(at, ())]
            for _, columns, value in active:
                row[columns.start : columns.stop] = [value] * len(columns)
            yield row


def is_filled(row: Sequence[Any]) -> bool:
    return any(map(_shows, row))


def _shows(cell: Any) -> bool:
    return cell is not None and not (type(cell) is str and not cell.strip())
