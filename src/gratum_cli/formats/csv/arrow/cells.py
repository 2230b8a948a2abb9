"""Untyped cells in an Arrow array, and columns that know where in their block they stand."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine import Column, Selection
from gratum_cli.engine.batches.arrow.arrays import (
    from_vector,
    select,
    strings,
    text_scalar,
    to_vector,
    unpacked,
)
from gratum_cli.engine.batches.arrow.columns import ArrowColumn, JsonColumn, TextColumn
from gratum_cli.engine.batches.vectors import Vector
from gratum_cli.engine.batches.vectors.numerals import are_short_numbers
from gratum_cli.formats.csv.arrow.cutter import Grid
from gratum_cli.formats.csv.cells import Cells
from gratum_cli.formats.csv.notation import Notation

Read = Callable[[Grid, int], Any]  # gives the text of a column's cells


class ArrowCells(TextColumn, Cells):
    def __init__(self, make: Callable[[], Any], size: int, separator: str | None) -> None:
        super().__init__(make, size)
        self.separator = separator
        self._found: dict[Notation, tuple[Any, list[str]]] = {}

    def first(self, count: int) -> Cells:
        return self if count >= self.size else ArrowCells(lambda: self.array[:count], count, self.separator)

    def count_filled(self) -> int:
        return int(np.count_nonzero(_filled(self.array)))

    def unusual(self, notation: Notation) -> list[str]:
        if notation not in self._found:
            self._found[notation] = None, []
            mark = notation.mark if notation.has_fractions else None
            if not are_short_numbers(*unpacked(self.array), mark):
                mask = pc.invert(pc.match_substring_regex(self.array, f"^(?:{notation.simple})?$"))
                self._found[notation] = mask, self.array.filter(mask).to_pylist()
        return self._found[notation][1]

    def typed(self, notation: Notation, json: Mapping[str, str]) -> Column:
        return JsonColumn(partial(self._as_json, notation, json), self.size)

    def _as_json(self, notation: Notation, json: Mapping[str, str]) -> Any:
        array = self.array
        if notation.mark != ".":
            array = pc.replace_substring(array, notation.mark, ".")
        if unusual := self.unusual(notation):
            array = pc.replace_with_mask(
                array, self._found[notation][0], strings([json[text] for text in unusual])
            )
        if array.null_count:
            array = pc.coalesce(array, text_scalar("null"))
        filled = _filled(array)
        return array if filled.all() else pc.if_else(from_vector(filled), array, text_scalar(json[""]))


def _filled(array: Any) -> Vector:
    return to_vector(pc.binary_length(array)) > 0


class Origin(NamedTuple):
    """Where a column stands in its block."""

    grid: Grid
    column: int
    read: Read

    def texts(self) -> Any:
        return self.read(self.grid, self.column)


class AsRead(ArrowColumn):
    """No step has changed it. So a writer may copy its bytes, and a filter need not cut it out."""

    origin: Origin

    def select(self, selection: Selection) -> Column:
        if selection.mask is None:  # the rows of a grid stay in order
            return super().select(selection)
        origin = self.origin._replace(grid=self.origin.grid.select(selection))
        if isinstance(self, TextColumn):
            part: AsRead = _TextAsRead(origin.texts, len(selection))
        else:
            part = _NumbersAsRead(lambda: select(self.array, selection), len(selection))
        part.origin, part._part_of = origin, (self, selection)
        return part


class _TextAsRead(AsRead, TextColumn):
    pass


class _NumbersAsRead(AsRead, JsonColumn):
    has_objects = False


class CutCells(AsRead, ArrowCells):
    def __init__(self, origin: Origin, separator: str | None) -> None:
        ArrowCells.__init__(self, origin.texts, len(origin.grid), separator)
        self.origin = origin

    def typed(self, notation: Notation, json: Mapping[str, str]) -> Column:
        if notation.mark != "." or self.unusual(notation):
            return super().typed(notation, json)
        numbers = _NumbersAsRead(partial(self._as_json, notation, json), self.size)
        numbers.origin = self.origin
        return numbers


def differ_in_zeros(column: Sequence[Any], mark: str) -> bool:
    """Whether any two cells do. Asking Arrow first saves a third of the time for a wide file of numbers."""
    texts = pa.concat_arrays([cells.array for cells in column]).unique()
    texts = texts.filter(pc.match_substring(texts, mark))
    return len(pc.ascii_rtrim(texts, "0").unique()) < len(texts)
