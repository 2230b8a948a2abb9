"""Finds where the cells of a block are. A column is cut out only when it is asked for."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import characters, cut_out, from_vector, unpacked
from gratum_cli.engine.batches.selection import Selection
from gratum_cli.engine.batches.vectors import Vector, chosen
from gratum_cli.engine.batches.vectors.bits import Bits, after, bits_of, count, places_of
from gratum_cli.formats.csv.arrow.quotes import Quotes
from gratum_cli.formats.csv.formulas import may_need_guard

_CR, _LF, _SPACE = b"\r\n "


class MarkedBlock:
    """Whole lines, which start with a row, and a bit for each separator, line end and quote in them."""

    def __init__(self, data: bytes, separator: str, quote: str | None, is_verbatim: bool) -> None:
        """The separator and the quote take one byte each. `is_verbatim`: no option changes a cell."""
        self.data, self.text, self.separator = data, np.frombuffer(data, np.uint8), separator
        self.quote, self._is_verbatim = quote if quote and quote.encode() in data else None, is_verbatim
        self._separators = self._find(separator)
        self._line_ends = line_ends = self._find("\n")  # of \r\n, only the first
        if b"\r" in data:
            returns = self._find("\r")
            self._line_ends, line_ends = returns | (line_ends & ~after(returns)), returns | line_ends
        self.quotes = Quotes(self._find(self.quote), self._separators | line_ends) if self.quote else None

    def _find(self, character: str) -> Bits:
        return bits_of(self.text == ord(character))

    @cached_property
    def is_plain(self) -> bool:
        """Whether the writer would spell its cells as they stand, but for formulas."""
        return self._is_verbatim and (not self.quotes or self.quotes.are_needed())

    @cached_property
    def may_have_formulas(self) -> bool:
        return may_need_guard(self.data)

    def lines_at(self, places: Vector) -> Vector:
        """Counted from 0."""
        return np.searchsorted(places_of(self._line_ends), places)

    def cut(self, width: int, filled: int) -> "Cut":
        """An ordinary row has `width` cells, of which only the first `filled` hold anything."""
        outside = ~self.quotes.inside if self.quotes else ~np.uint64(0)
        ends = places_of((self._separators | self._line_ends) & outside)  # of all cells
        lasts = self._last_cells(ends, width, count(self._line_ends & outside))
        edges = np.append(0, self.next_lines(ends.take(lasts)))  # between the rows
        is_ordinary = np.diff(lasts, prepend=-1) == width
        if self.quotes and (unsound := self.quotes.unsound()).any():
            places = places_of(unsound)
            is_ordinary[np.searchsorted(edges, places[places < edges[-1]], "right") - 1] = False
        indexes = np.flatnonzero(is_ordinary)
        if len(indexes) * width < len(ends):
            ends = ends.take(lasts.take(indexes)[:, None] + np.arange(1 - width, 1))
        grid = Grid(self, edges.take(indexes), ends.reshape(-1, width).T.astype(np.int32, order="C"))
        if len(doubtful := grid.doubtful(filled)):
            is_ordinary[indexes[doubtful]] = False
            grid = grid.take(np.flatnonzero(is_ordinary[indexes]))
        odd = np.flatnonzero(~is_ordinary)
        return Cut(grid, edges[odd], edges[odd + 1], int(edges[-1]), count(self._line_ends))

    def _last_cells(self, ends: Vector, width: int, rows: int) -> Vector:
        """The index of each row's last cell. Most often all rows have the same width."""
        likely = np.arange(width - 1, len(ends), width)
        if len(likely) == rows and (self.text.take(ends.take(likely)) != ord(self.separator)).all():
            return likely
        return np.flatnonzero(self.text.take(ends) != ord(self.separator))

    def next_lines(self, line_ends: Vector) -> Vector:
        if b"\r" not in self.data:
            return line_ends + 1
        following = self.text.take(line_ends + 1, mode="clip")
        return line_ends + 1 + ((self.text.take(line_ends) == _CR) & (following == _LF))


class Grid:
    """Ordinary rows of a block: where each starts, and where each of its cells ends."""

    def __init__(self, block: MarkedBlock, starts: Vector, ends: Vector) -> None:
        self.block, self.starts, self.ends, self.width = block, starts, ends, len(ends)
        self._selected: tuple[Selection, Grid] | None = None

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, rows: Vector) -> "Grid":
        """These rows, which are in order."""
        return Grid(self.block, self.starts.take(rows), self.ends.take(rows, axis=1))

    def select(self, selection: Selection) -> "Grid":
        """The same grid for all the columns of a batch, which ask one after another."""
        if not (last := self._selected) or last[0] is not selection:
            last = self._selected = selection, self.take(chosen(selection))
        return last[1]

    def part(self, start: int, stop: int) -> "Grid":
        return Grid(self.block, self.starts[start:stop], self.ends[:, start:stop])

    def spans(self, first: int, last: int) -> tuple[Vector, Vector]:
        """Where these columns start and end in each row, with all their quotes and separators."""
        return self.ends[first - 1] + 1 if first else self.starts, self.ends[last]

    def lines(self, line_end: str) -> bytes | None:
        """The rows as they stand, if all end so."""
        ends = self.block.next_lines(last_cells := self.ends[-1])
        are_alike = self.block.text.take(last_cells) == ord(line_end[0])
        if not (are_alike.all() and (ends - last_cells == len(line_end)).all()):
            return None
        if (self.starts[1:] == ends[:-1]).all():
            return self.block.data[self.starts[0] : ends[-1]]
        return characters(cut_out(self.block.data, self.starts, ends))

    def cells(self, column: int) -> Any:
        starts, ends, is_quoted = self._inside(column)
        array, quote = cut_out(self.block.data, starts, ends), self.block.quote
        if not (quote and is_quoted.any() and (unpacked(array)[0] == ord(quote)).any()):
            return array
        undoubled = pc.replace_substring(array, quote * 2, quote)
        has_strays = self.block.quotes and self.block.quotes.has_strays
        return pc.if_else(from_vector(is_quoted), undoubled, array) if has_strays else undoubled

    def _inside(self, column: int) -> tuple[Vector, Vector, Vector]:
        """The spans of a column without its quotes, and which cells have them."""
        starts, ends = self.spans(column, column)
        is_quoted = np.False_
        if self.block.quote and (is_quoted := self.block.text.take(starts) == ord(self.block.quote)).any():
            return starts + is_quoted, ends - is_quoted, is_quoted
        return starts, ends, is_quoted

    def doubtful(self, filled: int) -> Vector:
        """The rows that may be all blank, or have something after the first `filled` cells."""
        text, blank, grid = self.block.text, np.arange(len(self)), self
        for column in range(filled):
            starts, ends, _ = grid._inside(column)
            is_blank = (starts == ends) | ((text.take(starts) <= _SPACE) & (text.take(ends - 1) <= _SPACE))
            if not is_blank.all():
                blank, grid = blank[is_blank], grid.take(np.flatnonzero(is_blank))
            if not grid:
                break
        for column in range(filled, self.width):
            starts, ends, _ = self._inside(column)
            blank = np.append(blank, np.flatnonzero(starts < ends))
        return blank


class Cut(NamedTuple):
    grid: Grid
    odd_starts: Vector  # of the other rows
    odd_ends: Vector
    end: int  # of the last row. The rest of the block seems to be inside quotes.
    lines: int  # of the whole block
