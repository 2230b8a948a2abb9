"""Rows as aligned text. Rich measures the characters; its own tables take a millisecond a row."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from gratum_cli.engine import Batch
from gratum_cli.engine.batches.texts import texts_of
from gratum_cli.engine.spool import Spool
from gratum_cli.formats.tables.flat import Header
from gratum_cli.values import NUMBERS, escape_controls

_GAP = "  "
_READABLE = 16  # text is cut no shorter than this; the table is split instead
_LONGEST_BAR = 50
_EIGHTHS = " ▏▎▍▌▋▊▉"
Style = Callable[[str], str]


class Bar(NamedTuple):
    label: str
    text: str  # of its number
    size: float


@dataclass
class _Column:
    index: int
    title: str
    widest: int = 0
    is_numeric: bool = True

    @property
    def natural(self) -> int:
        return max(self.widest, cell_len(self.title), 1)

    @property
    def least(self) -> int:
        """A number that was cut would be another number."""
        return max(min(self.natural, _READABLE), self.widest * self.is_numeric)

    def fitted(self, cells: list[str], width: int) -> list[str]:
        if width < self.natural:
            cells = [_cut(cell, width) for cell in cells]
        pad = str.rjust if self.is_numeric else str.ljust
        if "".join(cells).isascii():
            return [pad(cell, width) for cell in cells]
        return [pad(cell, width + len(cell) - cell_len(cell)) for cell in cells]


def horizontal(batches: Iterable[Batch], room: int, bold: Style) -> Iterator[list[str]]:
    """Lines, some at a time. Columns that do not fit follow in further tables, each led by the first."""
    header = Header()
    by_name: dict[str, _Column] = {}

    def column_of(name: str) -> _Column:
        return by_name.get(name) or by_name.setdefault(name, _Column(len(by_name), _harmless([name])[0]))

    with Spool() as spool:
        for block in header.blocks(batches):
            part = [_harmless(texts_of(values)) for values in block.columns.values()]
            for (name, values), cells in zip(block.columns.items(), part):
                column = column_of(name)
                measure = len if "".join(cells).isascii() else cell_len
                column.widest = max(column.widest, max(map(measure, cells)))
                column.is_numeric &= values.kinds <= {*NUMBERS, type(None)}
            spool.put((len(block.numbers), part))
        for number, columns in enumerate(_panels(list(map(column_of, header.names)), room)):
            widths = _widths(columns, room)
            titles = _lines(columns, widths, [[column.title] for column in columns])
            yield [""] * bool(number) + [bold(titles[0]), _GAP.join("─" * width for width in widths)]
            for rows, part in spool:
                part += [[""] * rows] * (len(by_name) - len(part))
                yield _lines(columns, widths, [part[column.index] for column in columns])


def vertical(batches: Iterable[Batch], room: int, bold: Style) -> Iterator[list[str]]:
    """A line for each field, and more where its value is long: nothing is cut."""
    for block in Header().blocks(batches):
        titles = _harmless(list(block.columns))
        width = min(max(map(cell_len, titles), default=0), room // 2)
        labels = [chop_cells(title, width) if cell_len(title) > width else [title] for title in titles]
        columns = [_harmless(texts_of(values)) for values in block.columns.values()]
        rest, lines = max(room - width - len(_GAP), 2), []
        for number, *cells in zip(block.numbers, *columns):
            lines.append(f"── row {number} ".ljust(min(room, 40), "─"))
            for label, cell in zip(labels, cells):
                pieces = chop_cells(cell, rest) if cell_len(cell) > rest else [cell]
                for left, right in zip_longest(label, pieces, fillvalue=""):
                    lines.append(f"{bold(set_cell_size(left, width))}{_GAP}{right}".rstrip(" "))
        yield lines


def chart(titles: list[str], bars: list[Bar], room: int) -> list[str]:
    """A line for each bar. Negative ones go to the left."""
    if not bars:
        return []
    labels = _harmless([titles[0], *(bar.label for bar in bars)])
    numbers = _harmless([titles[1], *(bar.text for bar in bars)])
    digits = max(map(cell_len, numbers))
    width = min(max(map(cell_len, labels)), max((room - digits) // 2, 2))
    length = min(max(room - _span([width, digits, 0]), 1), _LONGEST_BAR)
    largest = max(abs(bar.size) for bar in bars) or 1
    shares = [0, *(bar.size / largest for bar in bars)]
    scale = length / (max(shares) - min(shares) or 1)
    axis = _cells(-min(shares) * scale)
    columns = [_Column(0, "", max(map(cell_len, labels)), is_numeric=False), _Column(1, "", digits)]
    return [
        _GAP.join([label, number, _bar(share * scale, axis)]).rstrip(" ")
        for label, number, share in zip(
            *map(_Column.fitted, columns, [labels, numbers], [width, digits]), shares
        )
    ]


def _cells(length: float) -> int:
    """Only nothing is drawn as nothing."""
    return max(round(length), length > 0)


def _bar(length: float, axis: int) -> str:
    if length < 0:
        return ("█" * _cells(-length)).rjust(axis)
    whole, eighths = divmod(_cells(length * 8), 8)
    return " " * axis + "█" * whole + _EIGHTHS[eighths]


def _harmless(cells: list[str]) -> list[str]:
    joined = "".join(cells)
    return cells if escape_controls(joined) == joined else list(map(escape_controls, cells))


def _cut(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"


def _span(widths: Iterable[int]) -> int:
    return sum(width + len(_GAP) for width in widths) - len(_GAP)


def _panels(columns: list[_Column], room: int) -> Iterator[list[_Column]]:
    if not columns or _span(column.least for column in columns) <= room:
        yield from [columns] * bool(columns)
        return
    lead, *others = columns
    panel = [lead]
    for column in others:
        # Once it is split there is room to be generous.
        wishes = [max(one.least, min(one.natural, room // 3)) for one in (*panel, column)]
        if _span(wishes) > room:
            yield panel
            panel = [lead] if _span([lead.least, column.least]) <= room else []
        panel.append(column)
    yield panel


def _widths(columns: Sequence[_Column], room: int) -> list[int]:
    """The widest columns give way first."""
    for limit in range(min(max(column.natural for column in columns), room), 0, -1):
        widths = [min(column.natural, max(limit, column.widest * column.is_numeric)) for column in columns]
        if _span(widths) <= room:
            break
    return widths


def _lines(columns: Sequence[_Column], widths: Sequence[int], cells: Sequence[list[str]]) -> list[str]:
    return [_GAP.join(row).rstrip(" ") for row in zip(*map(_Column.fitted, columns, cells, widths))]
