"""Cuts a block of ordinary rows into Arrow arrays, at first only those that the blocks before it needed."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyarrow import csv

_BLOCKS_RECALLED = 2


class Cutter:
    def __init__(self, separator: str, quotes: bool, width: int) -> None:
        self.names = list(map(str, range(width)))
        self._parsing = csv.ParseOptions(
            delimiter=separator,
            quote_char=quotes and '"',
            newlines_in_values=False,  # that is for cutting into blocks, and this is one
            ignore_empty_lines=False,
        )
        self._used: deque[set[int]] = deque(maxlen=_BLOCKS_RECALLED)

    def cut(self, buffer: Any) -> "Cut | None":
        """None if a row is short or long."""
        likely = set[int]().union(*self._used)
        try:
            cut = Cut(self, buffer, self.arrays(buffer, sorted(likely) or [0]))
        except pa.ArrowInvalid:
            return None
        self._used.append(cut.used)
        return cut

    def arrays(self, buffer: Any, indexes: Sequence[int]) -> dict[int, Any]:
        names = list(map(str, indexes))
        table = csv.read_csv(
            buffer,
            csv.ReadOptions(column_names=self.names, use_threads=False, block_size=buffer.size + 1),
            self._parsing,
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), include_columns=names, check_utf8=False
            ),
        )
        return {at: column.chunk(0) for at, column in zip(indexes, table.combine_chunks().columns)}


class Cut:
    """The columns of a block, by their index."""

    def __init__(self, cutter: Cutter, buffer: Any, arrays: dict[int, Any]) -> None:
        self._cutter, self._buffer, self._arrays = cutter, buffer, arrays
        self.rows = len(next(iter(arrays.values())))
        self.used: set[int] = set()

    def __getitem__(self, at: int) -> Any:
        self.used.add(at)
        if at not in self._arrays:
            self._arrays |= self._cutter.arrays(self._buffer, self._missing())
        return self._arrays[at]

    def __iter__(self) -> Iterator[Any]:
        """Those that are at hand come first."""
        return map(self.__getitem__, [*self._arrays, *self._missing()])

    def _missing(self) -> list[int]:
        return [at for at in range(len(self._cutter.names)) if at not in self._arrays]
