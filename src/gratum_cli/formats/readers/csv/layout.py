"""What the first lines of a file tell: its separator, its header and where its rows start."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, chain, islice
from typing import NamedTuple

from gratum_cli.engine.errors import Failure
from gratum_cli.engine.values import show
from gratum_cli.formats import extension_of
from gratum_cli.formats.readers.csv.dialect import Dialect, LostQuote, Record
from gratum_cli.formats.readers.csv.options import Options
from gratum_cli.formats.readers.header import ROWS_TO_SEE, field_names, find_header, is_empty, is_number
from gratum_cli.formats.text import Note

SEPARATORS = "\t;,|"  # the first wins a tie
_MAX_HEAD_LINES = 5000
_SEP_LINE = re.compile(r'("?)sep=(.)\1[,;\t |]*[\r\n]*', re.IGNORECASE)


class Layout(NamedTuple):
    dialect: Dialect
    names: list[str]
    first_line: int  # the number of the line at which the rows start
    sample: list[list[str]]  # some of the first rows


class _Reading(NamedTuple):
    """The first lines as one dialect reads them."""

    dialect: Dialect
    titles: list[Record]
    header: Record
    rows: list[Record]

    @property
    def even(self) -> list[int]:
        """Where the rows start that are as wide as the header, if most are."""
        starts = [start for start, _, cells, _ in self.rows if len(cells) == len(self.header[2])]
        return starts if 2 * len(starts) > len(self.rows) else []

    def starts_inside(self, other: "_Reading") -> bool:
        """As `1,a;b;c` under `id,tags` does, if it is taken for a header under a title."""
        return self.header[0] in other.even

    def merit(self) -> tuple[bool, bool, bool, int]:
        """A true separator gives rows as wide as the header, and leaves no stray quotes in that."""
        _, _, names, sound = self.header
        is_tab = self.dialect.separator == "\t"
        width = sum(not name.startswith(" ") for name in names)  # a comma and a space may be prose
        return bool(self.even), sound, is_tab, width - 2 * any('"' in name for name in names)


def find_layout(
    blocks: Iterator[bytes], name: str, options: Options, note: Note
) -> tuple[Layout, Iterator[bytes]] | None:
    """The layout and the blocks of rows, or None for a file with nothing in it."""
    lines, passed, named = _head(blocks, options)
    if not lines:
        return None
    given = options.delimiter or named or ("\t" if extension_of(name) == "tsv" else None)
    reading = _best_reading(lines, given, options)
    if reading is None or not (reading.header[3] or _line_one_is_data(options)):
        line = passed + 1 + (reading.header[0] if reading else 0)
        raise Failure(
            f"{name}, line {line}: a quote in the first row is not closed where its cell ends. "
            "If quotes are ordinary characters in this file, add --no-quotes."
        )
    start, end, cells, _ = reading.header
    if _line_one_is_data(options):
        cells, end = list(options.columns or [""] * len(cells)), 0
    for text in _assumptions(reading, lines, guessed=not (options.delimiter or given == "\t")):
        note(f"{name}: {text}")
    if titles := [title for title in reading.titles if not is_empty(title[2])]:
        note(
            f"{name}: skipped {len(titles)} title line{'s' * (len(titles) > 1)}, and took line "
            f"{passed + start + 1} for the header; --skip N names another"
        )
    layout = Layout(reading.dialect, field_names(cells), passed + end + 1, [row[2] for row in reading.rows])
    return layout, chain([b"".join(lines[end:])], blocks)


def _line_one_is_data(options: Options) -> bool:
    return not options.header or options.columns is not None


def _head(blocks: Iterator[bytes], options: Options) -> tuple[list[bytes], int, str | None]:
    """The first lines that count, how many came before them, and the separator of a `sep=` line."""
    # Who asks for few rows to be inferred from has a live stream, and cannot wait for more.
    wanted = min(ROWS_TO_SEE, 1 + (1 if options.text else max(options.infer_rows, 1)))
    wanted -= _line_one_is_data(options)
    lines: list[bytes] = []
    passed, named = 0, None
    for block in blocks:
        new, start = block.splitlines(keepends=True), 0
        while not lines and start < len(new):
            line = new[start]
            if not named and len(line) < 1000 and (found := _SEP_LINE.fullmatch(line.decode())):
                named = found[2]
            elif passed >= (options.skip or 0) and not line.isspace():
                break
            passed, start = passed + 1, start + 1
        lines += new[start:]
        quotes = accumulate(line.count(b'"') * options.quotes for line in lines if not line.isspace())
        counts = list(islice(quotes, _MAX_HEAD_LINES))
        if len(lines) >= _MAX_HEAD_LINES or (len(counts) >= wanted and not all(n % 2 for n in counts)):
            break
    return lines, passed, named


def _best_reading(lines: list[bytes], given: str | None, options: Options) -> _Reading | None:
    if given:
        return _read(lines, given, options)
    head = b"".join(lines[:_MAX_HEAD_LINES])
    readings = [_read(lines, separator, options) for separator in SEPARATORS if separator.encode() in head]
    if wide := [reading for reading in readings if reading and len(reading.header[2]) > 1]:
        return max((one for one in wide if not any(map(one.starts_inside, wide))), key=_Reading.merit)
    if None in readings:
        return None
    if len(options.columns or ()) > 1:  # the first row is a short one
        return max(filter(None, readings), key=_cells, default=None) or _read(lines, ",", options)
    return _read(lines, None, options)


def _cells(reading: _Reading) -> int:
    return sum(len(cells) for _, _, cells, _ in reading.rows)


def _read(
    lines: list[bytes], separator: str | None, options: Options, spaced: bool = False
) -> _Reading | None:
    dialect, records = Dialect(separator, options.quotes, spaced), []
    with suppress(LostQuote):
        for record in islice(dialect.records(lines[:_MAX_HEAD_LINES]), ROWS_TO_SEE):
            records.append(record)
    if not records:
        return None
    rows = [cells for _, _, cells, _ in records]
    at = 0 if options.skip is not None or _line_one_is_data(options) else find_header(rows)
    if at and len(rows[at - 1]) == len(rows[at]) and all(map(is_number, rows[at])):
        at -= 1  # a header of blank names
    under = [record for record in records[at + 1 :] if not is_empty(record[2])]
    if options.quotes and not spaced and _quotes_after_spaces(rows[at:]):
        return _read(lines, separator, options, spaced=True)
    return _Reading(dialect, records[:at], records[at], under)


def _quotes_after_spaces(rows: list[list[str]]) -> bool:
    """As in `a, "b"`, typed by hand, where the header shows that a space follows each separator."""
    spaced = len(rows[0]) > 1 and all(cell.startswith(" ") for cell in rows[0][1:])
    return spaced and any(cell.lstrip(" ").startswith('"') for row in rows for cell in row[1:])


def _assumptions(reading: _Reading, lines: list[bytes], guessed: bool) -> Iterator[str]:
    separator = reading.dialect.separator
    if separator is None:
        if any(mark.encode() in line for line in lines[1:ROWS_TO_SEE] for mark in SEPARATORS):
            yield "read as one column, because the header has no separator; -d names one, --skip N the header"
    elif guessed and separator != ",":
        yield f"the separator is {'a tab' if separator == chr(9) else show(separator)}; -d names another"
    if reading.dialect.spaced:
        yield "took the spaces after each separator for a part of it"
