"""Opens a workbook of any kind: checked, decrypted, and with errors that name their cause."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, datetime, time, timedelta
from functools import cached_property, partial
from io import BytesIO, StringIO
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, MergedCellsNotSupported

from gratum_cli.errors import Failure, UsageError
from gratum_cli.locations.chunks import as_file, check_held, chunks_of, spooled

_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_NO_PASSWORD = "VelvetSweatshop"  # Excel encrypts with this when a workbook is only protected from changes
_NO_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
# A run of rich text with white space at an end, which calamine trims unless it is told to keep it.
_SPACED_RUN = re.compile(rb"(<r>|</rPr>|<rPr ?/>)(\s*)<t>(?=\s|[^<]*+(?<=\s)<)")
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d')
_ROW = re.compile(rb' r="[A-Z]*(\d+)"')
_MAIN_PART = re.compile(r"workbook\.(xml|bin)$", re.IGNORECASE)
_NOT_CELLS = re.compile(r"styles\.(xml|bin)$", re.IGNORECASE)
_FROM_1904 = re.compile(rb"""date1904\s*=\s*["'](1|true)""")
_PROPERTIES = 153  # the type of BrtWbProp in xlsb
MAX_CELLS = 2**25  # calamine holds a sheet's whole rectangle, at 32 bytes a cell
Cells = dict[tuple[int, int], Any]  # by row and column, from 0


class Book:
    def __init__(self, stream: BinaryIO, name: str, password: str | None, closing: ExitStack) -> None:
        self.name, self._closing = name, closing
        self.is_xlsx = self.is_xlsb = self.lacks_results = self._has_negatives = self._may_be_vast = False
        self._rich_parts: set[str] = set()
        self._file = closing.enter_context(as_file(stream, name, held=True))
        with self._explaining():
            try:
                self._workbook = self._load()
            except CalamineError:
                if not self._decrypt(password):
                    raise
                self._workbook = self._load()
        self.sheets = self._workbook.sheets_metadata

    def sheet(self, title: str, with_merges: bool) -> CalamineSheet:
        if self.is_xlsx and self._may_be_vast:
            self._check_extent(title)
        with self._explaining():
            try:
                return self._workbook.get_sheet_by_name(title, load_merged_cells=with_merges)
            except MergedCellsNotSupported as error:
                raise UsageError(f"--fill-merged cannot read ods. Save {self.name} as xlsx.") from error

    def formulas(self, title: str) -> Cells:
        if not self.is_xlsx:
            raise UsageError(f"--formulas reads only xlsx and xlsm. Save {self.name} as one of those.")
        return {
            (cell.row - 1, cell.column - 1): cell.value
            if isinstance(cell.value, str)
            else getattr(cell.value, "text", "=TABLE()")
            for cell in self._slow_cells(title, results=False)
            if cell.data_type == "f"
        }

    def early_dates(self, title: str) -> Cells:
        """The dates before the workbook's epoch, which calamine takes for times of day."""
        if self._head().startswith(_COMPOUND):
            return self._early_xls_dates(title)
        may_have_some = self.is_xlsb or (self.is_xlsx and self._has_negatives)
        return self._early_zipped_dates(title) if may_have_some else {}

    def _early_xls_dates(self, title: str) -> Cells:
        from xlrd import XL_CELL_DATE, open_workbook

        with self._explaining():
            book = open_workbook(
                file_contents=self._file.read(),
                logfile=StringIO(),
                on_demand=True,
                ragged_rows=True,
                ignore_workbook_corruption=True,
            )
            days = (
                (row, column, cell.value)
                for row, cells in enumerate(book.sheet_by_name(title).get_rows())
                for column, cell in enumerate(cells)
                if cell.ctype == XL_CELL_DATE
            )
            return _before_epoch(days, from_1904=bool(book.datemode))

    def _early_zipped_dates(self, title: str) -> Cells:
        """Other negative numbers come too, but are never asked for."""
        with self._explaining(), ZipFile(self._file) as package:
            main = package.read(next(filter(_MAIN_PART.search, package.namelist())))
            from_1904 = _counts_from_1904(main) if self.is_xlsb else bool(_FROM_1904.search(main))
            sheet = self._unstyled.get_sheet_by_name(title, load_merged_cells=False)
            days = (
                (row, column, cell)
                for row, cells in enumerate(sheet.iter_rows())
                for column, cell in enumerate(cells, sheet.start[1] if sheet.start else 0)
                if isinstance(cell, int | float)
            )
            return _before_epoch(days, from_1904)

    @cached_property
    def _unstyled(self) -> CalamineWorkbook:
        """Without its styles, a workbook's dates are numbers."""
        plain = self._repacked(lambda part, content: None if _NOT_CELLS.search(part) else content)
        return self._closing.enter_context(CalamineWorkbook.from_filelike(plain))

    def _repacked(self, change: Callable[[str, bytes], bytes | None]) -> BinaryIO:
        """A copy of the package with changed parts. One that is changed to None is left out."""
        file = self._closing.enter_context(spooled(()))
        with ZipFile(self._file) as package, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as copy:
            for part in package.namelist():
                if "/media/" not in part and (content := change(part, package.read(part))) is not None:
                    copy.writestr(part, content)
        file.seek(0)
        return file

    def _keep_spaces(self) -> None:
        with ZipFile(self._file) as package:
            spaced = {part for part in self._rich_parts if _SPACED_RUN.search(package.read(part))}
        if spaced:
            keeping = partial(_SPACED_RUN.sub, rb'\1\2<t xml:space="preserve">')
            self._file = self._repacked(lambda part, content: keeping(content) if part in spaced else content)

    def _check_extent(self, title: str) -> None:
        """Cells that only have a style do not count."""
        top, left, right = 0, 2**14, 0
        for cell in self._slow_cells(title, results=True):
            if cell.value is not None:
                top, left, right = top or cell.row, min(left, cell.column), max(right, cell.column)
                if (cell.row - top + 1) * (right - left + 1) > MAX_CELLS:
                    raise self._too_vast()

    def _too_vast(self) -> Failure:
        return Failure(
            f"{self.name} has a sheet that spans more cells than 1 GiB holds, the limit. "
            "Delete any stray cell far from the table."
        )

    def _slow_cells(self, title: str, results: bool) -> Iterator[Any]:
        from openpyxl import load_workbook

        with self._explaining(), warnings.catch_warnings(action="ignore"):
            sheet = load_workbook(self._file, read_only=True, data_only=results, keep_links=False)[title]
            sheet.reset_dimensions()  # some programs write wrong ones
            for row in sheet.iter_rows():
                yield from row

    def _head(self) -> bytes:
        self._file.seek(0)
        head = self._file.read(512)
        self._file.seek(0)
        return head

    def _load(self) -> CalamineWorkbook:
        head = self._head()
        if head.startswith(_ZIP):
            self._inspect()
            self._keep_spaces()
        elif not head.startswith(_COMPOUND):
            raise Failure(f"{self.name} is not a workbook. {_what_else(head)}")
        self._file.seek(0)
        return self._closing.enter_context(CalamineWorkbook.from_filelike(self._file))

    def _inspect(self) -> None:
        """Unpack the parts once, since calamine checks neither their sizes nor their checksums."""
        with ZipFile(self._file) as package:
            parts = [part for part in package.infolist() if "/media/" not in part.filename]
            check_held(sum(part.file_size for part in parts), self.name)
            self.is_xlsx = any(part.filename.lower().endswith("workbook.xml") for part in parts)
            self.is_xlsb = any(part.filename.lower().endswith("workbook.bin") for part in parts)
            for part in parts:
                if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                    raise ValueError(f"{part.filename} is packed as no workbook is")
                height, width = 0, 26
                with package.open(part) as content:
                    for chunk in chunks_of(content):  # type: ignore[arg-type]
                        self._look_at(chunk, part.filename)
                        height, width = map(max, (height, width), _reach(chunk))
                self._may_be_vast |= height * width > MAX_CELLS

    def _look_at(self, chunk: bytes, part: str) -> None:
        if part == "META-INF/manifest.xml" and b":encryption-data" in chunk:
            raise Failure(f"{self.name} is an encrypted ods. Save it as xlsx, or without a password.")
        if b"<r>" in chunk and part.endswith(".xml"):
            self._rich_parts.add(part)
        self._has_negatives = self._has_negatives or b"v>-" in chunk
        self.lacks_results = self.lacks_results or _lacks_result(chunk)

    def _decrypt(self, password: str | None) -> bool:
        if not self._head().startswith(_COMPOUND):
            return False
        from msoffcrypto import OfficeFile
        from msoffcrypto.exceptions import InvalidKeyError

        office = OfficeFile(self._file)
        if not office.is_encrypted():
            return False
        plain, is_modern = self._closing.enter_context(spooled(())), office.format == "ooxml"
        try:
            office.load_key(password or _NO_PASSWORD, **{"verify_password": True} if is_modern else {})
        except InvalidKeyError as error:
            raise Failure(
                f"the password for {self.name} is wrong."
                if password
                else f"{self.name} is encrypted. Name a variable with its password: xlsx --password-env NAME."
            ) from error
        office.decrypt(plain)
        self._file = plain
        return True

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            is_damage = isinstance(error, Exception) or type(error).__name__ == "PanicException"
            if not is_damage or isinstance(error, Failure | MemoryError):
                raise
            if "Cell limit" in str(error):
                raise self._too_vast() from error
            cause = str(error).strip().partition("\n")[0][:100] or type(error).__name__
            raise Failure(f"{self.name} is cut off, corrupt or not a workbook ({cause}).") from error


def _before_epoch(days: Iterable[tuple[int, int, float]], from_1904: bool) -> Cells:
    """A count that is too far back for a date stays a number, as one too far ahead does."""
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
    return {
        (row, column): _without_midnight(epoch + timedelta(milliseconds=round(count * 864e5)))
        if count >= (datetime.min - epoch).days
        else count
        for row, column, count in days
        if count < 0
    }


def _counts_from_1904(workbook: bytes) -> bool:
    """The first bit of the record BrtWbProp. A record is its type, its size and its content."""
    records = BytesIO(workbook)

    def number() -> int:
        byte = records.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * number()

    while records.tell() < len(workbook):
        kind, content = number(), records.read(number())
        if kind == _PROPERTIES:
            return bool(content[0] & 1)
    return False


def _without_midnight(moment: datetime) -> date:
    return moment.date() if moment.time() == time() else moment


def _reach(xml: bytes) -> tuple[int, int]:
    """The last row that a piece of a sheet names, and its last column if that is past Z."""
    row = _ROW.match(xml, xml.rfind(b' r="', 0, -12))
    letters = max(set(_FAR_COLUMN.findall(xml)), key=lambda name: (len(name), name), default=b"")
    column = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
    return int(row[1]) if row else 0, column


def _lacks_result(xml: bytes) -> bool:
    """Whether a formula was never calculated. One whose result is empty text is marked as text."""
    return b"</f>" in xml and any(
        b't="str"' not in xml[xml.rfind(b"<c ", 0, found.start()) : found.start()]
        for found in _NO_RESULT.finditer(xml)
    )


def _what_else(head: bytes) -> str:
    """Web sites often give other formats the name .xls."""
    if not head:
        return "It is empty."
    if head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
        return "It is HTML or XML: open it in a spreadsheet program, and save it as xlsx."
    return "If it is text with separators, read it with gratum csv."
