"""CSV in place. A cell that no step changed keeps its bytes, and a new one follows its neighbours."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice, pairwise, tee, zip_longest
from typing import Any

from gratum_cli.engine import BATCH_ROWS, Batch, Column, Lines
from gratum_cli.errors import Failure
from gratum_cli.formats.csv import plain_edits
from gratum_cli.formats.csv.layout import Layout, find_layout
from gratum_cli.formats.csv.options import INFER_ROWS, Options
from gratum_cli.formats.csv.quoting import Quoting, needs_quotes
from gratum_cli.formats.csv.reader import Reader
from gratum_cli.formats.csv.records import csv_cells
from gratum_cli.formats.in_place.change import Change, Editing, row_of
from gratum_cli.formats.in_place.records import rewritten, split_end
from gratum_cli.formats.tables.names import field_names
from gratum_cli.formats.text import read_blocks
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.values import NUMBERS, Row, to_text
from gratum_cli.values.nesting import flatten

# Without quotes, a reader that finds the dialect itself would see a separator, a title or a blank line.
_misleads = re.compile(r"[,;\t|]|^[ #<]|^$").search


def edit_tsv(text: bytes, editing: Editing) -> bytes:
    return edit(text, replace(editing, csv=editing.csv._replace(delimiter=editing.csv.delimiter or "\t")))


def edit(text: bytes, editing: Editing) -> bytes:
    name, ctx, options = editing.name, editing.ctx, editing.csv._replace(encoding="utf-8")
    reader = Reader(options)
    tried, batches = tee(reader.typed(reader.cells(io.BytesIO(text), name, ctx), ctx))
    start = list(islice(tried, 1))  # now, since the reader best explains a file that is no CSV
    whole = text if text.endswith((b"\n", b"\r")) else text + b"\n"
    found = find_layout(
        read_blocks(io.BytesIO(whole), name, plain_edits.hush, "utf-8"), name, options, plain_edits.hush
    )
    form = found and plain_edits.form_of(text, found[0].dialect, options, chain(start, tried))
    change = editing.change(batches)
    if not found:
        if change.new:
            raise Failure(f"{name} is empty, so it has no form to keep. Write it with save.")
        return text
    if form and (made := plain_edits.written(change, form)):
        return made
    layout, lines = found[0], text.splitlines(keepends=True)
    first = layout.first_line - 1
    ends = {  # only a row that the next does not follow at once can have several lines
        number - 1: number - 1 + next(layout.dialect.records(lines[number - 1 : later - 1]))[1]
        for number, later in pairwise([*change.numbers, len(lines) + 1])
        if later > number + 1
    }
    old = (b"".join(lines[number - 1 : ends.get(number - 1, number)]) for number in change.numbers)
    sheet = _Sheet(layout, options, change, [record.rstrip(b"\r\n") for record in old])
    if options.has_header:
        header, end = split_end(b"".join(lines[layout.header_line - 1 : first]))
        blanks = [b""] * (first - layout.header_line)  # so that the rows keep their line numbers
        lines[layout.header_line - 1 : first] = [sheet.header(header.decode()).encode() + end, *blanks]
    return rewritten(lines, change, sheet.record, ends)


class _Part:
    """Some of the new rows, beside the old ones that they came from."""

    def __init__(self, change: Change, indexes: list[int]) -> None:
        self.indexes, self.origins = indexes, [change.origins[at] for at in indexes]
        self.new: Batch = Lines([change.new[at] for at in indexes])
        if indexes and self.new.may_nest():
            self.new = self.new.with_rows(map(flatten, self.new.rows()))
        self._old = Lines([b"{}\n" if at is None else change.old[at] for at in self.origins])

    @cached_property
    def _columns(self) -> list[dict[str, Column]]:
        return [batch.columns() if batch else {} for batch in (self._old, self.new)]

    def before(self, name: str) -> Column:
        return self._filled(self._columns[0].get(name))

    def after(self, name: str) -> Column:
        return self._filled(self._columns[1].get(name))

    def _filled(self, column: Column | None) -> Column:
        return Column([None] * len(self.indexes)) if column is None else column.filled()


class _Sheet:
    """The new records of one file."""

    def __init__(self, layout: Layout, options: Options, change: Change, records: list[bytes]) -> None:
        self._dialect, self._options, self._change, self._records = layout.dialect, options, change, records
        self._separator = layout.dialect.separator or ","
        self._old_names = field_names(layout.names)
        self._quoting = Quoting(layout.dialect)
        self._touched = [
            at
            for at, (line, origin) in enumerate(zip(change.new, change.origins))
            if origin is None or line != change.old[origin]
        ]
        kept = self._old_names if len(self._touched) < len(change.new) else []
        if not change.new:
            kept = change.header or self._old_names
        tables = all(batch.has_header and not batch.may_nest() for batch in change.after)
        touched = change.after if tables and self._touched else (part.new for part in self._parts())
        found = (name for batch in touched if batch for name in batch.names())
        self._names = list(dict.fromkeys(chain(kept, found)))
        if not self._names:
            raise Failure("the steps left no field, and a CSV file needs one.")
        if kept and self._names != kept:  # the other rows need more cells too
            self._touched = list(range(len(change.new)))
        first = next(self._parts(), _Part(change, []))
        self._sources = [self._source(name, first) for name in self._names]
        self._made = {at: record for part in self._parts() for at, record in self._records_of(part)}

    def header(self, text: str) -> str:
        if self._names == self._old_names:
            return text
        if self._options.header_rows > 1:
            raise Failure("under a header of several rows, edit changes cells and rows, but no columns.")
        cells, names = self._cells(text), self._spelt(Column(self._names))
        quoted = all(map(self._quoting.is_quoted, cells[: len(self._old_names)]))
        made = [
            cells[source]
            if source is not None and name == self._old_names[source] and cells[source].strip()
            else self._quoting.quoted(new, quoted or bool(_misleads(name)))
            for name, new, source in zip(self._names, names, self._sources)
        ]
        return self._joined([*made, *cells[len(self._old_names) :]])

    def record(self, at: int, text: bytes | None) -> bytes:
        return self._made.get(at, text or b"")

    def _parts(self) -> Iterator[_Part]:
        for start in range(0, len(self._touched), BATCH_ROWS):
            yield _Part(self._change, self._touched[start : start + BATCH_ROWS])

    def _records_of(self, part: _Part) -> Iterator[tuple[int, bytes]]:
        """Made a column at a time, since most columns are kept whole. None stands for no cell."""
        texts = ["" if at is None else self._records[at].decode() for at in part.origins]
        cells, none = list(zip_longest(*map(self._cells, texts))), (None,) * len(texts)
        cells += [none] * (len(self._old_names) - len(cells))
        made = [
            self._column(part, name, source, none if source is None else cells[source])
            for name, source in zip(self._names, self._sources)
        ]
        lines = map(self._line, zip(*made, *cells[len(self._old_names) :]), texts)
        return zip(part.indexes, map(str.encode, lines))

    def _line(self, cells: Sequence[Any], was: str) -> str:
        if None in cells:
            width = max((at for at, cell in enumerate(cells, 1) if cell is not None), default=1)
            cells = [cell or "" for cell in cells[:width]]
        line, comment = self._joined(cells), self._dialect.comment
        if (len(cells) == 1 and line != was and _misleads(line)) or (comment and line.startswith(comment)):
            if not self._dialect.quote and (not line.strip() or self._dialect.is_comment(line.encode())):
                raise needs_quotes(cells[0])
            return self._joined([self._quoting.quoted(cells[0]), *cells[1:]])
        return line

    def _cells(self, text: str) -> list[str]:
        if self._dialect.separator is None:
            splits = len(self._names) > 1 and "," in text
            if splits and not self._dialect.quote:
                raise needs_quotes(text)
            return [self._quoting.quoted(text, splits)]
        return self._quoting.split(text)

    def _spelt(self, column: Column) -> list[str]:
        return self._quoting.respelt(csv_cells(column, self._layout)[0])

    def _joined(self, cells: Sequence[str]) -> str:
        if self._dialect.spaced:  # a cell that had no space before it gets one, unless it has quotes
            rest = (cell if cell[:1] in (self._dialect.quote, " ") else f" {cell}" for cell in cells[1:])
            cells = [cells[0].lstrip(" "), *rest]
        return self._separator.join(cells)

    def _source(self, name: str, part: _Part) -> int | None:
        """The old column of this name, or the one that was renamed to it."""
        if name in self._old_names:
            return self._old_names.index(name)
        gone = ((at, old) for at, old in enumerate(self._old_names) if old not in self._names)
        return next((at for at, old in gone if part.before(old).json == part.after(name).json), None)

    def _column(
        self, part: _Part, name: str, source: int | None, cells: Sequence[str | None]
    ) -> Sequence[str | None]:
        new = part.after(name)
        if source is None:
            return self._written(name, new, cells)
        old = part.before(self._old_names[source])
        if old.json == new.json and None not in part.origins:
            return cells
        is_kept = map(_is_kept, old.exact, new.exact)
        return [
            was if kept and origin is not None else cell
            for was, cell, kept, origin in zip(cells, self._written(name, new, cells), is_kept, part.origins)
        ]

    def _written(self, name: str, column: Column, old_cells: Sequence[str | None]) -> list[str]:
        """A cell has quotes where it needs them, where the old one had idle ones, or where all do."""
        missing = self._quoting.quoted("") * all(self._always_quoted.values())
        if not column.kinds.isdisjoint(NUMBERS):  # among text, a marker would be read as text
            missing = self._markers[None]
        missing, always, spaced = self._markers.get(name, missing), self._always_quoted, self._dialect.spaced
        return [
            missing
            if value is None
            else self._quoting.quoted(cell)
            if always[type(value) in NUMBERS]
            or (was and self._quoting.has_idle_quotes(was))
            or (spaced and cell[:1] == " ")
            else cell
            for cell, value, was in zip(self._spelt(column), column.values, old_cells)
        ]

    @cached_property
    def _sample(self) -> list[tuple[str, Any, str]]:
        """The name, value and text of the cells in the first rows."""
        rows: Iterable[tuple[Row, bytes]] = zip(map(row_of, self._change.old[:INFER_ROWS]), self._records)
        return [
            (name, value, cell)
            for row, record in rows
            for (name, value), cell in zip(row.items(), self._cells(record.decode()))
        ]

    @cached_property
    def _always_quoted(self) -> dict[bool, bool]:
        """For numbers (True) and for text."""
        seen = {
            (type(value) in NUMBERS, self._quoting.is_quoted(cell))
            for _, value, cell in self._sample
            if value
        }
        return {kind: (kind, True) in seen and (kind, False) not in seen for kind in (True, False)}

    @cached_property
    def _markers(self) -> dict[str | None, str]:
        """The commonest way to write a missing number, in each column and (None) in the file."""
        missing = [(name, cell) for name, value, cell in self._sample if value is None]
        usual = Counter(cell for _, cell in missing).most_common(1)
        by_column: dict[str | None, str] = {
            name: cell for (name, cell), _ in reversed(Counter(missing).most_common())
        }
        return {
            None: usual[0][0] if usual else self._quoting.quoted("") * self._always_quoted[True],
            **by_column,
        }

    @cached_property
    def _layout(self) -> WriteOptions:
        numbers = (cell for _, value, cell in self._sample if type(value) in NUMBERS)
        comma = self._options.decimal_mark == "," or any("," in cell for cell in numbers)
        return WriteOptions(delimiter=self._separator, decimal_comma=comma)


def _is_kept(old: Any, new: Any) -> bool:
    """CSV has no types, so the number 7 and the text 7 are one cell."""
    return old is new or (old is not None and new is not None and to_text(old) == to_text(new))
