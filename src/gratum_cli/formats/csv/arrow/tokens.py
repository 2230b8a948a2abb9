"""A block whose cells have been found."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gratum_cli.engine.batches.arrow.arrays import from_vector, strings
from gratum_cli.engine.batches.selection import Deferred
from gratum_cli.engine.batches.vectors import Vector
from gratum_cli.formats.csv.arrow.cells import ArrowCells, CutCells, Origin, Read
from gratum_cli.formats.csv.arrow.cutter import Grid
from gratum_cli.formats.csv.cells import Cells

BATCH_ROWS = 2**15
Part = tuple[list[Cells], Sequence[int]]  # columns, and the lines of their rows


class OddRow(NamedTuple):
    line: int  # within the block, from 0
    text: bytes
    cells: list[str]
    sound: bool  # whether its quotes are in order


class Tokens(NamedTuple):
    grid: Grid
    width: int
    read: Read
    separator: str | None
    lines: int  # but for those of the rest
    rest: bytes  # the end of the block, if that seemed to be inside quotes
    odd: Sequence[OddRow]

    def parts(self, first_line: int) -> Iterator[Part]:
        """Of the ordinary rows."""
        for at in range(0, len(self.grid), BATCH_ROWS):
            grid = self.grid.part(at, at + BATCH_ROWS)
            numbers: Sequence[int] = range(first_line + at, first_line + at + len(grid))
            if len(self.grid) < self.lines:
                numbers = Deferred(len(grid), partial(_lines, grid, first_line))
            origins = (Origin(grid, column, self.read) for column in range(self.width))
            yield [CutCells(origin, self.separator) for origin in origins], numbers

    def parts_with(
        self, first_line: int, columns: Sequence[list[str | None]], lines: Sequence[int]
    ) -> Iterator[Part]:
        """With more rows, each in its place."""
        numbers = np.array([*_lines(self.grid, first_line), *lines])
        arrays = [
            pa.concat_arrays([self.read(self.grid, at), strings(more)]) for at, more in enumerate(columns)
        ]
        order = np.argsort(numbers, kind="stable")
        for at in range(0, len(order), BATCH_ROWS):
            rows = order[at : at + BATCH_ROWS]
            cells: list[Cells] = [
                ArrowCells(partial(_taken, array, rows), len(rows), self.separator) for array in arrays
            ]
            yield cells, numbers[rows].tolist()


def _lines(grid: Grid, first_line: int) -> list[int]:
    return list((first_line + grid.block.lines_at(grid.starts)).tolist())


def _taken(array: Any, rows: Vector) -> Any:
    return array.take(from_vector(rows))
