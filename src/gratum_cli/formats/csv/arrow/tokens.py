"""A block that Arrow has cut into cells."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import integers, strings
from gratum_cli.engine.batches.selection import Deferred
from gratum_cli.formats.csv.arrow.cells import ArrowCells
from gratum_cli.formats.csv.cells import Cells
from gratum_cli.formats.csv.dialect import Record
from gratum_cli.formats.csv.notation import Notation

BATCH_ROWS = 2**15


class Tokens(NamedTuple):
    arrays: Sequence[Callable[[], Any]]  # each is made on first use
    separator: str | None
    proven: Sequence[Notation | None]  # the columns that hold only simple numbers, and in which notation
    starts: Sequence[int]  # each row's line within the block, from 0
    lines: int
    rest: bytes = b""  # the end of the block, if that seemed to be inside quotes
    odd: Sequence[tuple[int, bytes, Record]] = ()  # the lines that were taken out, and where they were

    def merged(self, columns: Sequence[list[str | None]], starts: Sequence[int]) -> "Tokens":
        """With more rows, each in its place."""
        unsorted = integers([*self.starts, *starts])
        order = pc.sort_indices(unsorted)
        arrays = [cache(partial(_merged, ours, more, order)) for ours, more in zip(self.arrays, columns)]
        proven = [
            notation if notation and notation.all_simple(more) else None
            for notation, more in zip(self.proven, columns)
        ]
        return self._replace(arrays=arrays, proven=proven, starts=unsorted.take(order).to_pylist())

    def parts(self, first_line: int) -> Iterator[tuple[list[Cells], Sequence[int]]]:
        """Columns, and the lines of their rows."""
        for at in range(0, len(self.starts), BATCH_ROWS):
            size = min(BATCH_ROWS, len(self.starts) - at)
            cells: list[Cells] = [
                ArrowCells(partial(_part, array, at), size, self.separator, proven)
                for array, proven in zip(self.arrays, self.proven)
            ]
            if isinstance(self.starts, range):
                yield cells, range(first_line + at, first_line + at + size)
            else:
                yield cells, Deferred(size, partial(self._lines, at, first_line))

    def _lines(self, at: int, first_line: int) -> list[int]:
        return [first_line + start for start in self.starts[at : at + BATCH_ROWS]]


def _merged(array: Callable[[], Any], more: list[str | None], order: Any) -> Any:
    return pa.concat_arrays([array(), strings(more)]).take(order)


def _part(array: Callable[[], Any], start: int) -> Any:
    return array().slice(start, BATCH_ROWS)
