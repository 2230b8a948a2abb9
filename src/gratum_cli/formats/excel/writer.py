"""A workbook whose sheets have a frozen header and fitted columns."""

import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from gratum_cli.engine import Batch
from gratum_cli.engine.spool import Spool
from gratum_cli.formats.excel.sheets import DEFAULT_NAME, Sheet, name_sheets, sheets_of
from gratum_cli.formats.excel.typed_cells import Cells
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import WriteOptions


def write(batches: Iterable[Batch], stream: BinaryIO, options: WriteOptions, note: Note) -> None:
    with Spool() as spool:
        name_sheets(sheets := sheets_of(batches, options, spool))
        write_sheets(sheets, stream)


def write_sheets(sheets: Sequence[Sheet], stream: BinaryIO) -> None:
    book = Workbook(write_only=True)
    book.properties.creator = "gratum"
    for sheet in sheets:
        page = book.create_sheet(sheet.name)
        try:
            _fill(page, sheet)
        except BaseException:
            with suppress(Exception):  # left half-written, it would complain on exit
                page.close()
            raise
        page.close()  # so that one file at a time is open
    if not sheets:
        book.create_sheet(DEFAULT_NAME)
    with TemporaryFile(prefix="gratum-") as file:
        with ZipFile(file, "w", ZIP_DEFLATED) as archive:  # it must seek, which the stream may not
            ExcelWriter(book, archive).write_data()
        file.seek(0)
        shutil.copyfileobj(file, stream)


def _fill(page: Any, sheet: Sheet) -> None:
    if not (fields := sheet.fields):
        return
    for index, field in enumerate(fields, 1):
        page.column_dimensions[get_column_letter(index)].width = sheet.width(field)
    page.freeze_panes = "A2"
    page.auto_filter.ref = f"A1:{get_column_letter(len(fields))}{sheet.rows + 1}"
    cells = Cells(page)
    page.append([_as_title(cells.text(field)) for field in fields])
    makers = [
        cells.maker(sheet.types.get(field), sheet.options.number_formats.get(field)) for field in fields
    ]
    for values in sheet.values():
        page.append(make(value) for make, value in zip(makers, values))


def _as_title(cell: Any) -> Any:
    cell.font, cell.fill = Font(name="Calibri", size=11, bold=True), PatternFill("solid", fgColor="DDE5F0")
    return cell
