"""CSV in place. A cell that no step changed keeps its bytes, and a new one follows its neighbours."""

import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from gratum_cli.engine import Column
from gratum_cli.errors import Failure
from gratum_cli.formats.csv.layout import Layout, find_layout
from gratum_cli.formats.csv.options import Options
from gratum_cli.formats.csv.reader import Reader
from gratum_cli.formats.csv.records import csv_cells
from gratum_cli.formats.in_place.change import Change, Editing, row_of, same
from gratum_cli.formats.in_place.records import rewritten, split_end
from gratum_cli.formats.names import field_names
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.values import NUMBERS, Row, to_text
from gratum_cli.values.nesting import flatten

_SAMPLE_ROWS = 10_000
# Without quotes, a reader that finds the dialect itself would see a separator, a title or a blank line.
_misleads = re.compile(r"[,;\t|]|^[ #<]|^$").search


def edit_tsv(text: bytes, editing: Editing) -> bytes:
    return edit(text, replace(editing, csv=replace(editing.csv, delimiter=editing.csv.delimiter or "\t")))


def edit(text: bytes, editing: Editing) -> bytes:
    name, ctx, options = editing.name, editing.ctx, replace(editing.csv, encoding="utf-8")
    reader = Reader(options)
    change = editing.change(reader.typed(reader.cells(io.BytesIO(text), name, ctx), ctx))
    whole = text if text.endswith((b"\n", b"\r")) else text + b"\n"
    if not (found := find_layout(iter([whole]), name, options, lambda note: None)):
        if change.new:
            raise Failure(f"{name} is empty, so it has no form to keep. Write it with save.")
        return text
    layout, lines = found[0], text.splitlines(keepends=True)
    first = layout.first_line - 1
    records = layout.dialect.records(whole.splitlines(keepends=True)[first:]) if b'"' in text else ()
    ends = {first + start: first + end for start, end, _, _ in records if end > start + 1}
    old = [b"".join(lines[number - 1 : ends.get(number - 1, number)]) for number in change.numbers]
    sheet = _Sheet(layout, options, change, old)
    if options.has_header:
        header, end = split_end(b"".join(lines[layout.header_line - 1 : first]))
        blanks = [b""] * (first - layout.header_line)  # so that the rows keep their line numbers
        lines[layout.header_line - 1 : first] = [sheet.header(header.decode()).encode() + end, *blanks]
    return rewritten(lines, change, sheet.record, ends)


class _Sheet:
    """The new records of one file."""

    def __init__(self, layout: Layout, options: Options, change: Change, records: list[bytes]) -> None:
        self._dialect, self._options, self._change, self._records = layout.dialect, options, change, records
        self._separator = layout.dialect.separator or ","
        self._old_names = field_names(layout.names)
        stop = re.escape(layout.dialect.separator or "\ud800")
        spaces = " *" * layout.dialect.spaced
        self._split = re.compile(rf'(?s){stop}({spaces}"(?:[^"]++|"")*+" *+|(?:(?!{stop}).)*+)').findall
        # Only rows that changed are decoded, unless the columns change.
        self._rows = {
            at: flatten(row_of(line))
            for at, (line, origin) in enumerate(zip(change.new, change.origins))
            if origin is None or line != change.old[origin]
        }
        kept = self._old_names if len(self._rows) < len(change.new) or not change.new else []
        self._names = list(dict.fromkeys([*kept, *(name for row in self._rows.values() for name in row)]))
        if not self._names:
            raise Failure("the steps left no field, and a CSV file needs one.")
        if self._names != self._old_names:
            self._rows = {at: self._rows.get(at) or row_of(line) for at, line in enumerate(change.new)}
        self._old_rows = {
            at: row_of(change.old[origin]) for at in self._rows if (origin := change.origins[at]) is not None
        }
        self._sources = list(map(self._source, self._names))
        self._written: dict[str, dict[int, str]] = {}

    def header(self, text: str) -> str:
        if self._names == self._old_names:
            return text
        cells, names = self._cells(text), csv_cells(Column(self._names), self._layout)[0]
        quoted = all(map(_is_quoted, cells[: len(self._old_names)]))
        made = [
            cells[source]
            if source is not None and name == self._old_names[source] and cells[source].strip()
            else _quoted(new, quoted or bool(_misleads(name)))
            for name, new, source in zip(self._names, names, self._sources)
        ]
        return self._joined([*made, *cells[len(self._old_names) :]])

    def record(self, at: int, text: bytes | None) -> bytes:
        if at not in self._rows:
            return text or b""
        row, old = self._rows[at], self._old_rows.get(at)
        cells = [] if text is None else self._cells(text.decode())
        made: list[str | None] = []  # None where a short row had no cell
        for name, source in zip(self._names, self._sources):
            was = cells[source] if source is not None and source < len(cells) else None
            if (
                old is not None
                and source is not None
                and _is_kept(old[self._old_names[source]], row.get(name))
            ):
                made.append(was)
            else:
                made.append(self._cell(at, name, was))
        while made and made[-1] is None:
            made.pop()
        line = self._joined([*(cell or "" for cell in made), *cells[len(self._old_names) :]])
        comment = self._dialect.comment
        is_alone = len(made) <= 1 == len(self._names) and len(cells) <= len(self._old_names)
        if (is_alone and line.encode() != text and _misleads(line)) or (comment and line.startswith(comment)):
            first = line if is_alone else self._cells(line)[0]
            line = _quoted(first) + line[len(first) :]
        return line.encode()

    def _cells(self, text: str) -> list[str]:
        if self._dialect.separator is None:
            return [_quoted(text, len(self._names) > 1 and "," in text)]
        if '"' not in text:
            return text.split(self._separator)
        return self._split(self._separator + text)

    def _joined(self, cells: list[str]) -> str:
        if self._dialect.spaced and cells:
            cells = [cells[0].lstrip(" "), *(cell if cell[:1] == " " else f" {cell}" for cell in cells[1:])]
        return self._separator.join(cells)

    def _source(self, name: str) -> int | None:
        """The old column of this name, or the one that was renamed to it."""
        if name in self._old_names:
            return self._old_names.index(name)
        for source, gone in enumerate(self._old_names):
            pairs = ((old[gone], self._rows[at].get(name)) for at, old in self._old_rows.items())
            if gone not in self._names and all(same(*pair) for pair in pairs):
                return source
        return None

    def _cell(self, at: int, name: str, was: str | None) -> str:
        if name not in self._written:
            column = Column([row.get(name) for row in self._rows.values()])
            self._written[name] = dict(zip(self._rows, csv_cells(column, self._layout)[0]))
            if not column.kinds.isdisjoint(NUMBERS):  # among text, a marker would be read as text
                self._markers.setdefault(name, self._markers[None])
        cell, value = self._written[name][at], self._rows[at].get(name)
        if value is None:
            return self._markers.get(name, '""' * all(self._always_quoted.values()))
        needs_quotes = self._dialect.spaced and cell.startswith(" ")
        return _quoted(cell, needs_quotes or self._quotes(type(value), was))

    def _quotes(self, kind: type, was: str | None) -> bool:
        """Whether the file quotes such values where it need not."""
        if (
            was
            and _is_quoted(was)
            and not re.search(f'["\r\n]|{re.escape(self._separator)}', was.strip()[1:-1])
        ):
            return True
        return self._always_quoted[kind in NUMBERS]

    @cached_property
    def _sample(self) -> list[tuple[str, Any, str]]:
        """The name, value and text of the cells in the first rows."""
        rows: Iterable[tuple[Row, bytes]] = zip(map(row_of, self._change.old[:_SAMPLE_ROWS]), self._records)
        return [
            (name, value, cell)
            for row, record in rows
            for (name, value), cell in zip(row.items(), self._cells(split_end(record)[0].decode()))
        ]

    @cached_property
    def _always_quoted(self) -> dict[bool, bool]:
        """For numbers (True) and for text."""
        seen = {(type(value) in NUMBERS, _is_quoted(cell)) for _, value, cell in self._sample if value}
        return {kind: (kind, True) in seen and (kind, False) not in seen for kind in (True, False)}

    @cached_property
    def _markers(self) -> dict[str | None, str]:
        """The commonest way to write a missing number, in each column and (None) in the file."""
        missing = [(name, cell) for name, value, cell in self._sample if value is None]
        usual = Counter(cell for _, cell in missing).most_common(1)
        by_column = {name: cell for (name, cell), _ in reversed(Counter(missing).most_common())}
        return {None: usual[0][0] if usual else '""' * self._always_quoted[True], **by_column}

    @cached_property
    def _layout(self) -> WriteOptions:
        numbers = (cell for _, value, cell in self._sample if type(value) in NUMBERS)
        comma = self._options.decimal_mark == "," or any("," in cell for cell in numbers)
        return WriteOptions(delimiter=self._separator, decimal_comma=comma)


def _is_kept(old: Any, new: Any) -> bool:
    """CSV has no types, so the number 7 and the text 7 are one cell."""
    return old is new or (old is not None and new is not None and to_text(old) == to_text(new))


def _is_quoted(cell: str) -> bool:
    return cell.lstrip(" ").startswith('"')


def _quoted(cell: str, wanted: bool = True) -> str:
    return '"' + cell.replace('"', '""') + '"' if wanted and not cell.startswith('"') else cell
