"""The same CSV text from columns that a large source left in Arrow, without a Python object for each cell.

It takes a third of the time of the plain way.
"""

from functools import reduce
from typing import Any

import pyarrow.compute as pc

from gratum_cli.engine import Column
from gratum_cli.engine.batches.arrow.arrays import characters, joined, strings, text_scalar
from gratum_cli.engine.batches.arrow.columns import TextColumn, as_json_array
from gratum_cli.formats.csv.formulas import NEEDS_GUARD, may_need_guard
from gratum_cli.formats.csv.records import Records, csv_cells
from gratum_cli.formats.tables.flat import Block
from gratum_cli.formats.writers import WriteOptions


def arrow_records(layout: WriteOptions, block: Block) -> Records:
    arrays, guarded = zip(*(_cells(column, layout) for column in block.columns.values()))
    records = pc.binary_join_element_wise(*arrays, text_scalar(layout.delimiter))
    return Records(len(arrays), joined(records, layout.line_end) + layout.line_end.encode(), sum(guarded))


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
