"""The same CSV text from columns that a large source left in Arrow, without a Python object for each cell.

It takes a third of the time of the plain way. Cells that are already as they must be written are copied from
their block, with their neighbours in one piece.
"""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import pyarrow.compute as pc

from gratum_cli.engine import Column
from gratum_cli.engine.batches.arrow.arrays import characters, cut_out, strings, text_scalar
from gratum_cli.engine.batches.arrow.columns import TextColumn, as_json_array
from gratum_cli.engine.batches.arrow.interleaving import interleaved
from gratum_cli.formats.csv.arrow.cells import AsRead, Origin
from gratum_cli.formats.csv.arrow.cutter import Grid
from gratum_cli.formats.csv.formulas import NEEDS_GUARD, may_need_guard
from gratum_cli.formats.csv.records import Records, csv_cells
from gratum_cli.formats.tables.flat import Block
from gratum_cli.formats.writers import WriteOptions


def arrow_records(layout: WriteOptions, block: Block) -> Records:
    columns = list(block.columns.values())
    origins = [_origin_to_copy(column, layout) for column in columns]
    if (grid := _whole_rows(origins)) and (text := grid.lines(layout.line_end)):
        return Records(len(columns), text, 0)
    arrays, guarded = zip(*_pieces(columns, origins, layout))
    text = interleaved(arrays, ["", *[layout.delimiter] * (len(arrays) - 1), layout.line_end])
    return Records(len(columns), text, sum(guarded))


def _whole_rows(origins: list[Origin | None]) -> Grid | None:
    """The grid that has just these columns."""
    grid = origins[0] and origins[0].grid
    found = [origin and origin.grid is grid and origin.column == at for at, origin in enumerate(origins)]
    return grid if grid and all(found) and len(found) == grid.width else None


def _pieces(
    columns: list[Column], origins: list[Origin | None], layout: WriteOptions
) -> Iterator[tuple[Any, int]]:
    """The text of a column, or of some neighbours, and how many of its cells got a guard."""
    run: list[Origin] = []
    for column, origin in zip(columns, origins):
        if run and not (origin and origin.grid is run[-1].grid and origin.column == run[-1].column + 1):
            yield _copied(run), 0
            run = []
        if origin:
            run.append(origin)
        else:
            yield _cells(column, layout)
    if run:
        yield _copied(run), 0


def _origin_to_copy(column: Column, layout: WriteOptions) -> Origin | None:
    if not isinstance(column, AsRead):
        return None
    source = column.origin.grid.block
    if not source.is_plain or source.separator != layout.delimiter:
        return None
    has_formula = source.may_have_formulas and isinstance(column, TextColumn) and _has_formula(column.array)
    return None if has_formula else column.origin


def _copied(run: list[Origin]) -> Any:
    grid = run[0].grid
    return cut_out(grid.block.data, *grid.spans(run[0].column, run[-1].column))


def _cells(column: Column, layout: WriteOptions) -> tuple[Any, int]:
    if isinstance(column, TextColumn) and (layout.exact or not _has_formula(column.array)):
        texts = pc.coalesce(column.array, text_scalar("")) if column.array.null_count else column.array
        return _quoted(texts, layout.delimiter), 0
    if not isinstance(column, TextColumn):
        json = characters(array := as_json_array(column))
        if not any(map(json.__contains__, b'"{[')):
            return pc.replace_substring(array, "null", "") if b"n" in json else array, 0
    cells, guarded = csv_cells(column, layout)
    return strings(cells), guarded


def _has_formula(array: Any) -> bool:
    return may_need_guard(characters(array)) and pc.match_substring_regex(array, NEEDS_GUARD).true_count > 0


def _quoted(array: Any, delimiter: str) -> Any:
    whole = characters(array)
    marks = [mark for mark in (delimiter, '"', "\n", "\r") if mark.encode() in whole]
    if not marks:
        return array
    needed = reduce(pc.or_, (pc.match_substring(array, mark) for mark in marks))
    inner = pc.replace_substring(array.filter(needed), '"', '""')
    quote = text_scalar('"')
    return pc.replace_with_mask(
        array, needed, pc.binary_join_element_wise(quote, inner, quote, text_scalar(""))
    )
