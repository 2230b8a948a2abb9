"""Opens a workbook of any kind: checked, decrypted, and with errors that name their cause."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, MergedCellsNotSupported

from gratum_cli.engine.errors import Failure, UsageError
from gratum_cli.locations.chunks import as_file, check_held, chunks_of, spooled

_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_NO_PASSWORD = "VelvetSweatshop"  # Excel encrypts with this when a workbook is only protected from changes
_NO_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
Cells = dict[tuple[int, int], Any]  # by row and column, from 0


class Book:
    def __init__(self, stream: BinaryIO, name: str, password: str | None, closing: ExitStack) -> None:
        self.name, self._closing = name, closing
        self.is_xlsx = self.lacks_results = self._has_negatives = False
        self._file = closing.enter_context(as_file(stream, held_as=name))
        with self._explaining():
            try:
                self._workbook = self._load()
            except CalamineError:
                if not self._decrypt(password):
                    raise
                self._workbook = self._load()
        self.sheets = self._workbook.sheets_metadata

    def sheet(self, title: str, with_merges: bool) -> CalamineSheet:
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
        if not self._has_negatives:
            return {}
        return {
            (cell.row - 1, cell.column - 1): cell.value
            if cell.value.time() != datetime.min.time()
            else cell.value.date()
            for cell in self._slow_cells(title, results=True)
            if isinstance(cell.value, datetime) and cell.value < cell.parent.parent.epoch
        }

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
            for part in parts:
                if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                    raise ValueError(f"{part.filename} is packed as no workbook is")
                with package.open(part) as content:
                    for chunk in chunks_of(content):  # type: ignore[arg-type]
                        self._look_at(chunk, part.filename)

    def _look_at(self, chunk: bytes, part: str) -> None:
        if part == "META-INF/manifest.xml" and b":encryption-data" in chunk:
            raise Failure(f"{self.name} is an encrypted ods. Save it as xlsx, or without a password.")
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
                raise Failure(
                    f"{self.name} has a sheet that spans more than 100,000,000 cells, the limit. "
                    "Delete any stray cell far from the table."
                ) from error
            cause = str(error).strip().partition("\n")[0][:100] or type(error).__name__
            raise Failure(f"{self.name} is cut off, corrupt or not a workbook ({cause}).") from error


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
