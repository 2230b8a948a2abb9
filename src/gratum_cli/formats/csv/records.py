"""Rows as CSV text in UTF-8: the plain way, which every layout can take and the fast ways must agree with."""

import re
from operator import ne
from typing import NamedTuple

from gratum_cli.engine import Column
from gratum_cli.engine.batches.texts import has_no_text, texts_of
from gratum_cli.errors import Failure
from gratum_cli.formats.csv.formulas import SIGNS, guard, may_need_guard
from gratum_cli.formats.tables.flat import Block
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.values import NUMBERS, show

_EXCEL_STARTS = (*SIGNS, "\t", "\r")
_is_number = re.compile(r"-(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?").fullmatch


class Records(NamedTuple):
    """Some rows, perhaps written before the last column was known."""

    width: int
    text: bytes
    guarded: int  # cells


def plain_records(layout: WriteOptions, block: Block) -> Records:
    if not layout.encoding.startswith("utf"):
        check_encodable(block, layout.encoding)
    if not block.columns:
        return Records(0, layout.line_end.encode() * len(block.numbers), 0)
    columns, guarded = zip(*(csv_cells(column, layout) for column in block.columns.values()))
    text = layout.line_end.join(map(layout.delimiter.join, zip(*columns))) + layout.line_end
    return Records(len(columns), text.encode(), sum(guarded))


def csv_cells(column: Column, layout: WriteOptions) -> tuple[list[str], int]:
    """The cells as they are written, and how many of them got a guard."""
    cells, guarded = texts_of(column), 0
    if not (layout.exact or has_no_text(column)):
        cells, guarded = _guarded(cells, layout.excel)
    if layout.decimal_comma and not column.kinds.isdisjoint(NUMBERS):
        cells = [
            cell.replace(".", ",") if type(value) in NUMBERS else cell
            for cell, value in zip(cells, column.values)
        ]
    return _quoted(cells, layout), guarded


def _guarded(cells: list[str], for_excel: bool) -> tuple[list[str], int]:
    if not (for_excel or may_need_guard("".join(cells).encode())):
        return cells, 0
    safe = list(map(_guard_for_excel if for_excel else guard, cells))
    return safe, sum(map(ne, safe, cells))


def _guard_for_excel(cell: str) -> str:
    """Excel also takes +44 20 for a formula, which does no harm but shows as an error."""
    return f"'{cell}" if cell.startswith(_EXCEL_STARTS) and not _is_number(cell) else guard(cell)


def _quoted(cells: list[str], layout: WriteOptions) -> list[str]:
    whole = "".join(cells)
    if '"' in whole:
        cells = [cell.replace('"', '""') for cell in cells]
    if layout.quote_all:
        return [f'"{cell}"' for cell in cells]
    delimiter = layout.delimiter
    if len(delimiter) > 1:  # a cell's end and the delimiter's start may form an earlier delimiter
        return [
            f'"{cell}"'
            if (cell + delimiter).find(delimiter) < len(cell) or '"' in cell or "\n" in cell or "\r" in cell
            else cell
            for cell in cells
        ]
    if delimiter in whole or '"' in whole or "\n" in whole or "\r" in whole:
        return [
            f'"{cell}"' if delimiter in cell or '"' in cell or "\n" in cell or "\r" in cell else cell
            for cell in cells
        ]
    return cells


def check_encodable(block: Block, encoding: str) -> None:
    for name, cells in zip(block.columns, map(texts_of, block.columns.values())):
        try:
            "\n".join(cells).encode(encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            number = next(number for number, cell in zip(block.numbers, cells) if character in cell)
            raise Failure(
                f"{f'row {number}' if number else 'the header'}: {show(name)} has the character "
                f"{show(character)}, which {encoding} lacks. Use --encoding utf-8, or --excel."
            ) from error
