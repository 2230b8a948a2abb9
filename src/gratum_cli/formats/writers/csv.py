"""CSV and TSV. Whole columns are looked at first, so that most cells need no work of their own."""

import codecs
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from gratum_cli.engine.batches import Batch, Column
from gratum_cli.engine.errors import Failure
from gratum_cli.engine.values import NUMBERS, is_plain_number, show
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import Layout
from gratum_cli.formats.writers.flat import Block, Header, has_no_text, texts

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write(batches: Iterable[Batch], stream: BinaryIO, layout: Layout, note: Note) -> None:
    header = Header(layout.columns)
    with header.settled(batches, lambda block: (len(block.columns), _records(block, layout))) as parts:
        if header.names:
            _write_parts(parts, list(header.names), stream, layout)


def _write_parts(
    parts: Iterator[tuple[int, list[str]]], names: list[str], stream: BinaryIO, layout: Layout
) -> None:
    """Each part is a number of columns, and records that wide."""
    encoding = "utf-8-sig" if layout.excel and layout.encoding == "utf-8" else layout.encoding
    encode = codecs.getincrementalencoder(encoding)().encode
    heading = ""  # it waits for the first rows, so that a step that breaks before them prints nothing
    if layout.header:
        titles = Block([0], {name: Column([name]) for name in names})
        heading = _lines(len(names), _records(titles, layout), len(names), layout)
    for width, records in parts:
        stream.write(encode(heading + _lines(width, records, len(names), layout)))
        heading = ""
    stream.write(encode(heading, True))


def _lines(width: int, records: list[str], full_width: int, layout: Layout) -> str:
    """With empty cells for the columns that came later."""
    empty = '""' if layout.quote_all else ""
    if width == 0:
        width, records = 1, [empty] * len(records)
    if full_width == 1:  # readers skip a blank line
        records = [record if record.strip() else f'"{record}"' for record in records]
    end = (layout.delimiter + empty) * (full_width - width) + layout.line_end
    return end.join(records) + end


def _records(block: Block, layout: Layout) -> list[str]:
    columns = [_quoted(_cells(column, layout), layout) for column in block.columns.values()]
    if not layout.encoding.startswith("utf"):
        _check_encodable(block, columns, layout.encoding)
    return list(map(layout.delimiter.join, zip(*columns))) if columns else [""] * len(block.numbers)


def _cells(column: Column, layout: Layout) -> list[str]:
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
    return cells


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


def _check_encodable(block: Block, columns: list[list[str]], encoding: str) -> None:
    for name, cells in zip(block.columns, columns):
        try:
            "\n".join(cells).encode(encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            number = next(number for number, cell in zip(block.numbers, cells) if character in cell)
            raise Failure(
                f"{f'row {number}' if number else 'the header'}: {show(name)} has the character "
                f"{show(character)}, which {encoding} lacks. Use --encoding utf-8, or --excel."
            ) from error
