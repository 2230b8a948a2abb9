"""The first lines of a file as one separator reads them: titles, a header and rows."""

import re
from contextlib import suppress
from itertools import islice, takewhile
from typing import NamedTuple

from gratum_cli.formats.csv.dialect import Dialect, LostQuote
from gratum_cli.formats.csv.options import Options
from gratum_cli.formats.tables.header import (
    ROWS_TO_SEE,
    Header,
    count_filled,
    find_header,
    has_digit,
    is_empty,
    is_number,
    names_numbers,
)

MAX_HEAD_LINES = 5000


class Row(NamedTuple):
    start: int  # its first line, as an index
    end: int  # the line after its last
    cells: list[str]
    sound: bool  # whether its quotes are in order


class Reading(NamedTuple):
    dialect: Dialect
    titles: list[Row]
    header_rows: list[Row]
    rows: list[Row]  # without the empty ones
    rival: Row | None  # a row that may as well be the header

    @property
    def header(self) -> Row:
        return self.header_rows[0]

    @property
    def width(self) -> int:
        return max(len(row.cells) for row in self.header_rows)


def read_head(lines: list[bytes], dialect: Dialect, options: Options) -> Reading | None:
    """None if not even one row can be read."""
    remarks = _count_remarks(lines, dialect) if options.finds_titles else 0
    if not (rows := _first_rows(lines, remarks, dialect)):
        return None
    cells = [row.cells for row in rows]
    at, rival = find_header(cells, options.header_rows) if options.finds_titles else Header(0)
    if not dialect.spaced and _is_spaced(cells[at:], dialect):
        return read_head(lines, dialect._replace(spaced=True), options)
    if at and len(cells[at - 1]) == len(cells[at]) and all(map(is_number, cells[at])):
        at -= 1  # a header of blank names
    titles = [Row(line, line + 1, [lines[line].decode()], True) for line in range(remarks)] + rows[:at]
    table = [rows[at], *(row for row in rows[at + 1 :] if not is_empty(row.cells))]
    height = options.header_rows
    return Reading(dialect, titles, table[:height], table[height:], None if rival is None else rows[rival])


def is_remark(line: bytes) -> bool:
    return line.startswith(b"#") or line.isspace()


def is_prose(cells: list[str]) -> bool:
    """Whether a space follows each separator."""
    later = [cell for cell in cells[1:] if cell]
    return bool(later) and all(cell.startswith(" ") for cell in later)


def _first_rows(lines: list[bytes], first: int, dialect: Dialect) -> list[Row]:
    rows = []
    with suppress(LostQuote):
        for start, end, cells, sound in islice(dialect.records(lines[first:][:MAX_HEAD_LINES]), ROWS_TO_SEE):
            rows.append(Row(first + start, first + end, cells, sound))
    return rows


def _is_spaced(rows: list[list[str]], dialect: Dialect) -> bool:
    """As in `a, b`: the header shows that a space follows each separator, and the rows agree."""
    later = [cell for cells in rows[1:] for cell in cells[1:] if cell]
    spaced = sum(cell.startswith(" ") for cell in later)
    quoted = any(cell.startswith(f" {dialect.quote}") for cells in rows for cell in cells[1:])
    return is_prose(rows[0]) and (quoted or 2 * spaced > len(later))


def _count_remarks(lines: list[bytes], dialect: Dialect) -> int:
    """How many of the leading `#` lines are titles. The last ones may be the header (`#id,name`) and rows."""
    count = len(list(takewhile(is_remark, lines)))
    rows = _first_rows(lines, count, dialect) if count else []
    below = [row.cells for row in rows if not is_empty(row.cells)]
    if not below:
        return 0
    while count and _fits_above(cells := dialect.loose_cells(lines[count - 1]), below):
        count -= 1
        if cells[0].startswith("# ") or (names_numbers(cells, below) and not any(map(has_digit, cells))):
            break  # that is no row, so it is the header
    return count


def _fits_above(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a `#` line belongs to the table below it."""
    row, has_numbers = below[0], any(map(is_number, below[0]))
    if is_empty(cells) or cells[0].startswith("##"):
        return False
    if len(row) == 1:
        return len(cells) == 1 and (has_numbers or bool(re.match(r"#\w", cells[0])))
    if len(cells) < count_filled(row) or 2 * count_filled(cells) <= len(row):
        return False
    is_sentence = is_prose(cells) and not is_prose(row)
    has_own_header = names_numbers(row, below[1:]) and (" " in cells[0] or any(map(has_digit, cells)))
    return has_numbers or not (is_sentence or has_own_header)
