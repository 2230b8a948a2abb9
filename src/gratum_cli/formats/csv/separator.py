"""Which separator a file has. Each likely one gives a `Reading`, and the one that makes a table wins."""

from gratum_cli.errors import Failure
from gratum_cli.formats.csv.options import Options
from gratum_cli.formats.csv.reading import Reading, is_prose, read_head
from gratum_cli.formats.tables.header import has_digit, is_empty, names_figures
from gratum_cli.values import show

SEPARATORS = "\t;,|"


def two_readings(name: str, readings: list[Reading], passed: int) -> Failure:
    """`passed` lines came before those that were read."""
    ways = []
    for reading in readings:
        separator, skip = reading.dialect.separator or ",", passed + reading.header.start
        option = "-d tab" if separator == "\t" else f"-d '{separator}'"
        if readings[0].header.start != readings[1].header.start:
            option += f" --skip {skip}"
        ways.append(f"{option} if the header is {show(reading.header.cells)}")
    return Failure(f"{name} can be read in two ways. Give {', or '.join(ways)}.")


def likely_readings(lines: list[bytes], options: Options) -> list[Reading]:
    """The best reading; two if nothing tells them apart; none if a quote in the first row is lost."""
    found = [mark for mark in SEPARATORS if any(mark.encode() in line for line in lines)]
    tried = [read_head(lines, options.dialect(separator), options) for separator in found]
    readings = list(filter(None, tried))
    one_column = read_head(lines, options.dialect(None), options)
    wide = [reading for reading in readings if reading.width > 1]
    wide = [reading for reading in wide if not any(_contains(other, reading) for other in wide)]
    if wide:
        best, *others = sorted(wide, key=_merit, reverse=True)
        if one_column and _may_be_one_column(best):
            return [one_column, best]
        return [best, *[other for other in others if _rivals(other, best)][:1]]
    if None in tried:
        return []
    if undecided := [reading for reading in readings if reading.rival]:  # one column, or else titles
        return undecided[:1]
    if len(options.columns or ()) > 1:  # the first row is a short one
        most_cells = max(
            readings, key=lambda reading: sum(len(row.cells) for row in reading.rows), default=None
        )
        return list(filter(None, [most_cells or read_head(lines, options.dialect(","), options)]))
    return [one_column] if one_column else []


def _contains(table: Reading, other: Reading) -> bool:
    """Whether the other's header is only a part of this table: inside quotes, or one of its rows.

    So `1,a;b;c` under `id,tags` is no header under a title.
    """
    line = other.header.start
    if any(row.sound and row.start < line < row.end for row in (*table.header_rows, *table.rows)):
        return True
    is_row = any(row.start == line and len(row.cells) > 1 for row in table.rows)
    return is_row and _splits_rows(table) and not is_prose(table.header.cells)


def _merit(reading: Reading) -> tuple[bool, bool, bool, bool, int]:
    """A true separator gives rows as wide as the header, and leaves no stray quotes in that."""
    names = reading.header.cells
    # A comma and a space may be prose.
    width = 1 if reading.dialect.spaced else sum(not name.startswith(" ") for name in names)
    width -= 2 * any('"' in name for name in names)
    is_tab = reading.dialect.separator == "\t"
    return _is_even(reading), reading.header.sound, _splits_rows(reading), is_tab, width


def _is_even(reading: Reading) -> bool:
    return 2 * sum(len(row.cells) == reading.width for row in reading.rows) > len(reading.rows)


def _splits_rows(reading: Reading) -> bool:
    return 2 * sum(len(row.cells) > 1 for row in reading.rows) >= len(reading.rows)


def _rivals(other: Reading, best: Reading) -> bool:
    if not (other.header.sound and all(len(row.cells) == other.width for row in other.rows) and other.rows):
        return False
    return _merit(other) == _merit(best) or other.header.start < best.header.start


def _may_be_one_column(reading: Reading) -> bool:
    """As `Tags` above `red;green` may be: the title could be a name, and nothing marks out the header."""
    if reading.dialect.separator not in (";", "|") or not reading.titles:
        return False
    if any(len(title.cells) > 1 or is_empty(title.cells) for title in reading.titles):
        return False
    title = reading.titles[0].cells[0]
    is_name = len(title.split()) <= 2 and not has_digit(title) and not {":", "#"} & set(title)
    return is_name and not names_figures(reading.header.cells, [row.cells for row in reading.rows])
