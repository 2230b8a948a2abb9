"""The rows of a sheet, measured and put aside until the workbook is written."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from unicodedata import east_asian_width

from gratum_cli.engine import Batch, drain
from gratum_cli.engine.batches.texts import texts_of
from gratum_cli.engine.spool import Spool
from gratum_cli.errors import Failure
from gratum_cli.formats.saving.splitting import Groups
from gratum_cli.formats.tables.flat import Block, Header
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.values import decode, show

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
DEFAULT_NAME = "Sheet1"
_NAME_LENGTH = 31
_NOT_IN_NAME = re.compile(r"[\[\]:*?/\\\x00-\x1f\ufffe\uffff]|^'|'$")
_NARROWEST, _WIDEST = 8, 60
_INSTEAD = "Save as csv or parquet"


class Sheet:
    """What is too large for Excel is refused as soon as it comes."""

    def __init__(self, name: str, batches: Iterable[Batch], options: WriteOptions, spool: Spool) -> None:
        self.name, self.options, self.rows, self._spool = name, options, 0, spool
        self._widths: Counter[str] = Counter()
        header = Header(options.columns)
        self._parts = [spool.put(self._measure(block)) for block in header.blocks(batches)]
        self.types = {**options.known_types(), **options.types}
        self.fields = list(header.names or (() if self.rows else self.types))
        if (count := len(self.fields)) > MAX_COLUMNS:
            raise Failure(f"there are {count:,} columns, and a sheet holds {MAX_COLUMNS:,}. {_INSTEAD}.")
        for field in self.fields:
            _check_length(field, f"the name {show(field)}")

    def _measure(self, block: Block) -> list[bytes]:
        self.rows += len(block.numbers)
        if self.rows > MAX_ROWS:
            raise Failure(f"a sheet holds at most {MAX_ROWS:,} rows. {_INSTEAD}, or split them with --by.")
        for field, column in block.columns.items():
            cells = texts_of(column)
            longest = max(cells, key=len)
            if 2 * len(longest) > MAX_CHARACTERS:
                for number, cell in zip(block.numbers, cells):
                    _check_length(cell, f"row {number}: {show(field)}")
            self._widths[field] = max(self._widths[field], _width(longest))
        return [column.json for column in block.columns.values()]

    def width(self, field: str) -> float:
        values = self._widths[field]
        if format := self.options.number_formats.get(field):  # Excel shows ### in too narrow a column
            values += values // 3 + _width(format.partition(";")[0])
        title = _width(field) + 2  # the filter's button covers a part of it
        return min(max(max(values, title) * 1.1 + 2, _NARROWEST), _WIDEST)

    def values(self) -> Iterator[tuple[object, ...]]:
        """Row by row. A row ends before the columns that came later."""
        for part in self._parts:
            yield from zip(*map(decode, self._spool[part]))


def sheets_of(batches: Iterable[Batch], options: WriteOptions, spool: Spool) -> list[Sheet]:
    """The one sheet, or one for each value of --sheet-by."""
    if options.sheet_by is None:
        return [Sheet(options.sheet or DEFAULT_NAME, batches, options, spool)]
    with Groups([options.sheet_by]) as groups:
        drain(groups.keeping(batches))
        return [Sheet(value, rows, options, spool) for value, rows in groups.named()]


def name_sheets(sheets: list[Sheet], reserved: Iterable[str] = ()) -> None:
    """Make of each value a name that Excel takes, with `~2`, `~3`… where it would take two for one."""
    taken = {name.casefold() for name in ("History", *reserved)}  # Excel keeps that one for itself
    for sheet in sheets:
        if sheet.options.sheet_by is not None:
            value, uses = sheet.name or "(blank)", 1
            sheet.name = _fitted(value, "")
            while sheet.name.casefold() in taken:
                sheet.name = _fitted(value, f"~{(uses := uses + 1)}")
            taken.add(sheet.name.casefold())


def _fitted(value: str, ending: str) -> str:
    start = value.encode("utf-16-le")[: 2 * (_NAME_LENGTH - len(ending))].decode("utf-16-le", "ignore")
    return _NOT_IN_NAME.sub("_", start) + ending


def _check_length(text: str, place: str) -> None:
    if (length := len(text.encode("utf-16-le")) // 2) > MAX_CHARACTERS:  # Excel counts an emoji as two
        raise Failure(f"{place} has {length:,} characters, and a cell holds {MAX_CHARACTERS:,}. {_INSTEAD}.")


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text[:_WIDEST])
