"""A workbook of one sheet, with a frozen header and fitted columns."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from tempfile import TemporaryFile
from typing import Any, BinaryIO
from unicodedata import east_asian_width
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from gratum_cli.engine import Batch, Context
from gratum_cli.engine.spool import spooled
from gratum_cli.errors import Failure
from gratum_cli.formats.excel.typed_cells import Cells
from gratum_cli.formats.flat import Block, Header, texts
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.locations import open_input
from gratum_cli.values import decode, show

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
_NARROWEST, _WIDEST = 8, 60
_INSTEAD = "Save as csv or parquet"


def write(batches: Iterable[Batch], stream: BinaryIO, options: WriteOptions, note: Note) -> None:
    header, extent = Header(options.columns), _Extent()
    with (
        spooled(extent.measure(block) for block in header.blocks(batches)) as parts,
        TemporaryFile(prefix="gratum-") as file,
    ):
        book = Workbook(write_only=True)
        book.properties.creator = "gratum"
        sheet = book.create_sheet(options.sheet or "Sheet1")
        try:
            _fill(sheet, list(header.names), parts, extent)
            with ZipFile(file, "w", ZIP_DEFLATED) as archive:  # it must seek, which the stream may not
                ExcelWriter(book, archive).write_data()
        finally:
            with suppress(Exception):  # left half-written, the sheet would complain on exit
                sheet.close()
        file.seek(0)
        shutil.copyfileobj(file, stream)


class _Extent:
    """The size of the sheet and its columns. What is too large is refused as soon as it comes."""

    def __init__(self) -> None:
        self.rows = 0
        self.widths: Counter[str] = Counter()

    def measure(self, block: Block) -> list[bytes]:
        self.rows += len(block.numbers)
        if self.rows > MAX_ROWS:
            raise Failure(f"a sheet holds at most {MAX_ROWS:,} rows. {_INSTEAD}, or split them with --by.")
        for name, column in block.columns.items():
            cells = texts(column)
            longest = max(cells, key=len)
            if 2 * len(longest) > MAX_CHARACTERS:
                for number, cell in zip(block.numbers, cells):
                    _check_length(cell, f"row {number}: {show(name)}")
            self.widths[name] = max(self.widths[name], _width(longest))
        return [column.json for column in block.columns.values()]


def _check_length(text: str, place: str) -> None:
    if (length := len(text.encode("utf-16-le")) // 2) > MAX_CHARACTERS:  # Excel counts an emoji as two
        raise Failure(f"{place} has {length:,} characters, and a cell holds {MAX_CHARACTERS:,}. {_INSTEAD}.")


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text[:_WIDEST])


def _fill(sheet: Any, names: list[str], parts: Iterator[list[bytes]], extent: _Extent) -> None:
    if len(names) > MAX_COLUMNS:
        raise Failure(f"there are {len(names):,} columns, and a sheet holds {MAX_COLUMNS:,}. {_INSTEAD}.")
    if not names:
        return
    for index, name in enumerate(names, 1):
        _check_length(name, f"the name {show(name)}")
        width = max(extent.widths[name], _width(name) + 2)  # the filter's button covers part of the title
        sheet.column_dimensions[get_column_letter(index)].width = min(
            max(width * 1.1 + 2, _NARROWEST), _WIDEST
        )
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(names))}{extent.rows + 1}"
    cells = Cells(sheet)
    sheet.append([_as_title(cells.text(name)) for name in names])
    for columns in parts:
        for values in zip(*map(decode, columns)):
            sheet.append(cells.of(value) for value in values)


def _as_title(cell: Any) -> Any:
    cell.font, cell.fill = Font(name="Calibri", size=11, bold=True), PatternFill("solid", fgColor="DDE5F0")
    return cell


def spare_other_sheets(location: str, options: WriteOptions, ctx: Context) -> None:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    with open_input(location, ctx) as stream:
        data = stream.read()
    try:
        names = CalamineWorkbook.from_filelike(BytesIO(data)).sheet_names
    except CalamineError as error:
        if isinstance(error, PasswordError) or data.startswith(b"\xd0\xcf\x11\xe0"):
            raise Failure(
                "the old workbook is locked, and may have other sheets. To replace it, add --force."
            ) from error
        return  # it is some other file
    if len(names) > 1 or (names and options.sheet not in (None, names[0])):
        others = ", ".join(show(name) for name in names if name != options.sheet)
        raise Failure(f"{location} has other sheets ({others}). To replace all of it, add --force.")
