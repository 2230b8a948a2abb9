"""What the first lines of a file tell: its separator, its header and where its rows start.

`reading` finds the titles and the header under one separator, and `separator` chooses among the readings.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, chain, dropwhile, islice
from typing import NamedTuple

from gratum_cli.errors import Failure
from gratum_cli.formats import format_of
from gratum_cli.formats.csv.advice import NO_QUOTES, advice_on
from gratum_cli.formats.csv.dialect import Dialect, LostQuote
from gratum_cli.formats.csv.formulas import unguard
from gratum_cli.formats.csv.options import Options
from gratum_cli.formats.csv.reading import MAX_HEAD_LINES, Reading, is_remark, read_head
from gratum_cli.formats.csv.separator import SEPARATORS, likely_readings, two_readings
from gratum_cli.formats.tables.header import ROWS_TO_SEE, is_empty, looks_like_data, two_headers
from gratum_cli.formats.tables.names import joined_header
from gratum_cli.formats.text import Note
from gratum_cli.values import counted, show

_MAX_HEAD_BYTES = 2**23
_SEP_LINE = re.compile(r'("?)sep=(.)\1[,;\t |]*[\r\n]*', re.IGNORECASE)


class Layout(NamedTuple):
    dialect: Dialect
    names: list[str]
    first_line: int  # the number of the line at which the rows start
    sample: list[list[str]]  # some of the first rows
    header_line: int  # the number of the line at which the header starts


def find_layout(
    blocks: Iterator[bytes], name: str, options: Options, note: Note
) -> tuple[Layout, Iterator[bytes]] | None:
    """The layout, with the names as they are written, and the blocks of rows. None for an empty file."""
    lines, passed, named = _head(blocks, options)
    if not lines:
        return None
    given = options.delimiter or named or (format.delimiter if (format := format_of(name)) else None)
    reading = _only_reading(lines, given, options, name, passed)
    if options.has_header:
        end = reading.header_rows[-1].end
        names = _names(reading, options)
        if not options.verbatim:
            names = _without_last_separators(names, reading.dialect, lines[end:])
    else:
        names, end = list(options.columns or [""] * reading.width), 0
    for text in _assumptions(
        reading, lines, passed, options, guessed=not (options.delimiter or given == "\t")
    ):
        note(f"{name}: {text}")
    sample = [row.cells for row in reading.rows]
    layout = Layout(reading.dialect, names, passed + end + 1, sample, passed + reading.header.start + 1)
    return layout, chain([b"".join(lines[end:])], blocks)


def _head(blocks: Iterator[bytes], options: Options) -> tuple[list[bytes], int, str | None]:
    """The first lines that count, how many came before them, and the separator of a `sep=` line."""
    lines: list[bytes] = []
    passed, named, is_comment = 0, None, options.dialect(None).is_comment
    for block in blocks:
        new, start = block.splitlines(keepends=True), 0
        while not lines and start < len(new):
            line = new[start]
            if not named and len(line) < 1000 and (found := _SEP_LINE.fullmatch(line.decode())):
                named = found[2]
            elif passed >= (options.skip or 0) and not line.isspace() and not is_comment(line):
                break
            passed, start = passed + 1, start + 1
        lines += new[start:]
        if _is_enough(lines, options):
            break
    return lines, passed, named


def _is_enough(lines: list[bytes], options: Options) -> bool:
    # Who asks for few rows to be inferred from has a live stream, and cannot wait for more.
    rows = 1 if options.text else max(options.infer_rows, 1)
    wanted = min(ROWS_TO_SEE, rows + options.header_rows * options.has_header)
    if len(lines) >= MAX_HEAD_LINES:
        return True
    if sum(map(len, lines)) > _MAX_HEAD_BYTES:
        wanted = options.header_rows
    table = dropwhile(is_remark, lines) if options.finds_titles else lines
    quote = options.quote and options.quote.encode()
    quotes = list(accumulate(line.count(quote) if quote else 0 for line in table if not line.isspace()))
    return len(quotes) >= wanted and not all(count % 2 for count in quotes)


def _only_reading(lines: list[bytes], given: str | None, options: Options, name: str, passed: int) -> Reading:
    lines = lines[:MAX_HEAD_LINES]
    if given:
        readings = list(filter(None, [read_head(lines, options.dialect(given), options)]))
    else:
        readings = likely_readings(lines, options)
    if len(readings) > 1:
        raise two_readings(name, readings, passed)
    if not readings or (options.has_header and not readings[0].header.sound):
        start = readings[0].header.start if readings else 0
        advice = advice_on(lines[start].decode(), options.dialect(given)) or NO_QUOTES
        raise Failure(
            f"{name}, line {passed + start + 1}: a quote in the first row is not closed where its cell ends; "
            f"{advice}."
        )
    (reading,) = readings
    if reading.rival:
        raise two_headers(name, "line", passed + reading.header.start + 1, passed + reading.rival.start + 1)
    return reading


def _names(reading: Reading, options: Options) -> list[str]:
    rows = [row.cells for row in reading.header_rows]
    return joined_header(rows if options.exact else [list(map(unguard, cells)) for cells in rows])


def _without_last_separators(names: list[str], dialect: Dialect, lines: list[bytes]) -> list[str]:
    """A last column with no name and no values is only a separator at the end of each line."""
    width = max((at for at, name in enumerate(names, 1) if name), default=len(names))
    with suppress(LostQuote):
        for _, _, cells, _ in dialect.records(lines) if width < len(names) else ():
            while width < len(names) and not is_empty(cells[width : len(names)]):
                width += 1
    return names[:width]


def _assumptions(
    reading: Reading, lines: list[bytes], passed: int, options: Options, guessed: bool
) -> Iterator[str]:
    dialect, line = reading.dialect, passed + reading.header.start + 1
    if dialect.separator is None:
        rows = (lines[row.start] for row in reading.rows if not lines[row.start].startswith(b'"'))
        if any(mark.encode() in text for text in rows for mark in SEPARATORS):
            yield "read as one column, because the header has no separator; -d names one, --skip N the header"
    elif guessed and dialect.separator != ",":
        shown = "a tab" if dialect.separator == "\t" else show(dialect.separator)
        yield f"the separator is {shown}; -d names another"
    if dialect.spaced:
        yield "took the spaces after each separator for a part of it"
    if titles := sum(not is_empty(title.cells) for title in reading.titles):
        yield (
            f"skipped {counted(titles, 'title line')}, and took line {line} for the header; "
            "--skip N names another"
        )
    if options.has_header and looks_like_data(reading.header.cells, [row.cells for row in reading.rows]):
        yield f"took line {line} for the header, though it looks like data; see --no-header and --columns"
    wider = sum(not is_empty(row.cells[reading.width :]) for row in reading.rows)
    if options.has_header and 2 * wider > len(reading.rows):
        yield f"most rows are wider than line {line}; if that is no header, see --skip N and --columns"
    for row in islice(reading.rows, 1):
        if any(re.fullmatch("'[^']*'", cell) for cell in row.cells):
            yield "kept the ' around cells; if they are quotes, add --quote \"'\""
