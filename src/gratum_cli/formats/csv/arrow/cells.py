"""Untyped cells in an Arrow array."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine import Column
from gratum_cli.engine.batches.arrow.arrays import strings, text_scalar
from gratum_cli.engine.batches.arrow.columns import JsonColumn, TextColumn
from gratum_cli.formats.csv.cells import Cells
from gratum_cli.formats.csv.notation import Notation


class ArrowCells(TextColumn, Cells):
    def __init__(
        self, make: Callable[[], Any], size: int, separator: str | None, proven: Notation | None
    ) -> None:
        """`proven`: all cells are known to be empty, or simple numbers in that notation."""
        super().__init__(make, size)
        self.separator, self._proven = separator, proven
        self._found: dict[Notation, tuple[Any, list[str]]] = {proven: (None, [])} if proven else {}

    def first(self, count: int) -> Cells:
        if count >= self.size:
            return self
        return ArrowCells(lambda: self.array[:count], count, self.separator, self._proven)

    def count_filled(self) -> int:
        return int(self._filled.true_count)

    @cached_property
    def _filled(self) -> Any:
        return pc.binary_length(self.array).cast(pa.bool_())

    def unusual(self, notation: Notation) -> list[str]:
        if notation not in self._found:
            mask = pc.invert(pc.match_substring_regex(self.array, f"^(?:{notation.simple})?$"))
            self._found[notation] = mask, self.array.filter(mask).to_pylist() if mask.true_count else []
        return self._found[notation][1]

    def typed(self, notation: Notation, json: Mapping[str, str]) -> Column:
        def make() -> Any:
            array = self.array
            if notation.mark != ".":
                array = pc.replace_substring(array, notation.mark, ".")
            if unusual := self.unusual(notation):
                array = pc.replace_with_mask(
                    array, self._found[notation][0], strings([json[text] for text in unusual])
                )
            if self._filled.false_count:
                array = pc.if_else(self._filled, array, text_scalar(json[""]))
            return pc.coalesce(array, text_scalar("null")) if array.null_count else array

        return JsonColumn(make, self.size)


def differ_in_zeros(column: Sequence[Any], mark: str) -> bool:
    """Whether any two cells do. Asking Arrow first saves a third of the time for a wide file of numbers."""
    texts = pa.concat_arrays([cells.array for cells in column]).unique()
    texts = texts.filter(pc.match_substring(texts, mark))
    return len(pc.ascii_rtrim(texts, "0").unique()) < len(texts)
