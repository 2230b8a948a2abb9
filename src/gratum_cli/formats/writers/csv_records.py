"""Rows as CSV text in UTF-8. Most cells need no work of their own."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from msgspec import Raw

from gratum_cli.engine.batches import Column
from gratum_cli.engine.errors import Failure
from gratum_cli.engine.values import NUMBERS, is_plain_number, show
from gratum_cli.formats.writers import Layout
from gratum_cli.formats.writers.flat import Block, has_no_text, texts

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_USUAL_DELIMITERS = (",", ";", "\t", "|")


def records(block: Block, layout: Layout) -> bytes:
    columns = block.columns.values()
    if not layout.encoding.startswith("utf"):
        _check_encodable(block, layout.encoding)
    elif is_usual(layout) and columns:
        with suppress(TypeError):  # some cell is no longer JSON
            return stripped(zip(*(column.cells for column in columns)), layout)
    rows = zip(*(csv_cells(column, layout) for column in columns)) if columns else [()] * len(block.numbers)
    return (layout.line_end.join(map(layout.delimiter.join, rows)) + layout.line_end).encode()


def stripped(rows: Iterable[Iterable[Raw]], layout: Layout) -> bytes:
    """From cells that are JSON, in a usual layout: all but a few only lose their quotes."""
    text = b"\n".join(chain([b""], map(b"\0".join, rows), [b""]))  # no JSON holds either byte
    if b"null" in text:
        text = text.replace(b"\0null", b"\0").replace(b"\nnull", b"\n")
    delimiter = layout.delimiter.encode()
    cuts = [1, *_bounds_of_cells_with(b"\\[{%" + delimiter, text), len(text)]
    pieces = list(map(text.__getitem__, map(slice, cuts, cuts[1:])))
    template = b"%b".join(pieces[::2]).translate(bytes.maketrans(b"\0", delimiter), b'"')
    others = csv_cells(Column(list(map(Raw, pieces[1::2]))), layout) if len(pieces) > 1 else ()
    return template.replace(b"\n", layout.line_end.encode()) % tuple(map(str.encode, others))


def _bounds_of_cells_with(characters: bytes, text: bytes) -> Iterator[int]:
    """Where each starts and ends. Searching for one byte is far faster than a regex."""
    marked = text.replace(b"\n", b"\0")
    for character in characters:
        marked = marked.replace(bytes([character]), b"\1")
    find, end = marked.find, 0
    while (at := find(1, end)) > 0:
        yield marked.rfind(0, end, at) + 1
        yield (end := find(0, at))


def is_usual(layout: Layout) -> bool:
    """Whether cells are only quoted where they must be, and no number needs that."""
    changes_cells = layout.quote_all or layout.decimal_comma or layout.excel
    return not changes_cells and layout.delimiter in _USUAL_DELIMITERS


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
