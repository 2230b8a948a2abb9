"""Rows as CSV text. Whole columns are looked at first, so that most cells need no work of their own."""

from collections.abc import Iterable
from itertools import groupby

from gratum_cli.engine.batches import Column
from gratum_cli.engine.errors import Failure
from gratum_cli.engine.values import NUMBERS, encode_lines, is_plain_number, show
from gratum_cli.formats.writers import Layout
from gratum_cli.formats.writers.flat import Block, has_no_text, texts

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_USUAL_DELIMITERS = (",", ";", "\t", "|")
_ORDINARY = bytes(set(range(256)) - set(b",;|[]{\\"))


def records(block: Block, layout: Layout) -> list[str]:
    if not layout.encoding.startswith("utf"):
        _check_encodable(block, layout.encoding)
    pieces = []
    for plain, columns in groupby(
        block.columns.values(), lambda column: is_usual(layout) and _is_plain(column)
    ):
        if plain:
            pieces.append(_plain_records(columns, layout.delimiter))
        else:
            pieces += [csv_cells(column, layout) for column in columns]
    if len(pieces) == 1:
        return pieces[0]
    return list(map(layout.delimiter.join, zip(*pieces))) or [""] * len(block.numbers)


def is_usual(layout: Layout) -> bool:
    """Whether cells are only quoted where they must be, and no number needs that."""
    changes_cells = layout.quote_all or layout.decimal_comma or layout.excel
    return not changes_cells and layout.delimiter in _USUAL_DELIMITERS


def _is_plain(column: Column) -> bool:
    """Whether its cells are its JSON without the quotes."""
    marks = column.json.translate(None, _ORDINARY)
    return len(marks) == len(column.cells) + 1 and b"null" not in column.json


def _plain_records(columns: Iterable[Column], delimiter: str) -> list[str]:
    arrays = encode_lines(list(zip(*(column.cells for column in columns))))
    return arrays.translate(bytes.maketrans(b",", delimiter.encode()), b'["]').decode().split("\n")[:-1]


def csv_cells(column: Column, layout: Layout) -> list[str]:
    cells = texts(column)
    if layout.decimal_comma and not column.kinds.isdisjoint(NUMBERS):
        cells = [
            cell.replace(".", ",") if type(value) in NUMBERS else cell
            for cell, value in zip(cells, column.values)
        ]
    if layout.excel and not has_no_text(column):
        cells = [
            f"'{cell}"
            if cell.startswith(_FORMULA_STARTS) and type(value) is str and not is_plain_number(cell)
            else cell
            for cell, value in zip(cells, column.values)
        ]
    return _quoted(cells, layout)


def _quoted(cells: list[str], layout: Layout) -> list[str]:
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


def _check_encodable(block: Block, encoding: str) -> None:
    for name, cells in zip(block.columns, map(texts, block.columns.values())):
        try:
            "\n".join(cells).encode(encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            number = next(number for number, cell in zip(block.numbers, cells) if character in cell)
            raise Failure(
                f"{f'row {number}' if number else 'the header'}: {show(name)} has the character "
                f"{show(character)}, which {encoding} lacks. Use --encoding utf-8, or --excel."
            ) from error
