"""Rows held as the JSON lines that they came in, so that what no step names is never decoded."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from io import BytesIO
from itertools import chain, islice, repeat
from typing import Any

import msgspec
import stringzilla

from gratum_cli.engine.batches import decoding, splicing
from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import ABSENT, Column, as_columns, encode_columns
from gratum_cli.engine.batches.decoding import Demand, top_level
from gratum_cli.engine.batches.selection import Selection
from gratum_cli.engine.batches.tails import appended, tails_of
from gratum_cli.values import MAX_DEPTH, Row, encode_lines, is_too_deep

BATCH_ROWS = 2000
_has_only_short_lines = re.compile(rb"(?s)(?:.{0,%d}\n)*+" % (2 * MAX_DEPTH)).fullmatch


def _with_line_feeds(block: bytes) -> bytes:
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return block if block.endswith(b"\n") or not block else block + b"\n"


class Lines(Batch):
    def __init__(
        self, lines: list[bytes] | bytes, numbers: Sequence[int] | None = None, origin: str | None = None
    ) -> None:
        """Each line is one JSON object and a line feed. Lines that come joined are split only if need be."""
        self._joined = lines if isinstance(lines, bytes) else None
        if isinstance(lines, list):
            self._lines = lines
        self._known: dict[str, Column] = {}
        self._spare: dict[Any, Any] = {}  # what parsing made, for the first who asks
        self.demand, self.origin = Demand(), origin
        if numbers is None:
            size = len(lines) if isinstance(lines, list) else stringzilla.count(lines, b"\n")
            numbers = range(1, size + 1)
        self.numbers = numbers

    @cached_property
    def _lines(self) -> list[bytes]:
        return decoding.lines_of(self.json())

    @classmethod
    def of(cls, rows: Iterable[Row], numbers: Sequence[int] | None = None) -> "Lines":
        """From dicts of JSON values or cells."""
        return cls(encode_lines(rows), numbers)

    @classmethod
    def concatenated(cls, batches: Sequence[Batch], origin: str | None = None) -> "Lines":
        lines = [line for batch in batches for line in batch.lines()]
        return cls(lines, [number for batch in batches for number in batch.numbers], origin)

    def __reduce__(self) -> tuple[Any, ...]:
        numbers = self.numbers if isinstance(self.numbers, range) else list(self.numbers)
        return Lines, (self.json(), numbers, self.origin)

    @classmethod
    def parse(cls, block: bytes, demand: Demand) -> "Lines | None":
        """From text with any line ends, if every line is a JSON object. The same pass meets the demand."""
        batch = cls(_with_line_feeds(block))
        if not _has_only_short_lines(batch.json()) and any(map(is_too_deep, batch._lines)):
            return None
        try:
            batch._meet(demand)
        except msgspec.DecodeError:
            return None
        return batch

    def _meet(self, demand: Demand) -> None:
        if "rows" in demand.whole:
            self._spare["rows"] = rows = decoding.raw_rows(self._lines)
            self._known = decoding.split(rows, demand.names)
        elif demand.whole:
            self._spare["columns"] = self._all_columns()
        else:
            self._known = decoding.named_columns(self.json(), len(self), demand.names, demand.spelt)

    def load(self, fields: Iterable[str]) -> None:
        if missing := top_level(fields) - self._known.keys():
            self._known |= decoding.named_columns(self.json(), len(self), missing)

    def named(self, name: str) -> Column:
        if name not in self._known:
            self.load([name])
        self.demand.names.add(name)
        return self._known[name]

    def column(self, field: str) -> Column:
        place = splicing.find(self.named, field)
        return place.column if place else super().column(field)

    def columns(self) -> dict[str, Column]:
        self.demand.whole.add("columns")
        return self._spare.pop("columns", None) or self._all_columns()

    def _all_columns(self) -> dict[str, Column]:
        columns = decoding.all_columns(self._lines)
        self._known |= columns
        return columns

    def lines(self) -> list[bytes]:
        return self._lines

    def json(self) -> bytes:
        return b"".join(self._lines) if self._joined is None else self._joined

    def names(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(decoding.raw_rows(self._lines))))

    def may_nest(self) -> bool:
        return bool(stringzilla.count(self.json(), b"{") > len(self))

    def raw_rows(self) -> list[Row]:
        self.demand.whole.add("rows")
        return self._spare.pop("rows", None) or decoding.raw_rows(self._lines)

    def with_lines(self, lines: list[bytes] | bytes) -> Batch:
        return self._derive(lines, {})

    def clip(self, fields: Mapping[str, str]) -> Batch:
        self.load(fields.values())
        columns = {name: self.column(field) for name, field in fields.items()}
        if any(0 in column.present for column in columns.values()):
            return self.with_rows(
                {name: cell for name, cell in zip(columns, cells) if cell is not ABSENT}
                for cells in zip(*(column.cells for column in columns.values()))
            )
        return self._derive(encode_columns(columns, len(self)), columns)

    def set(self, fields: Mapping[str, Column | list[Any]], create: bool = True) -> Batch:
        columns = as_columns(fields)
        lines = splicing.overwritten(self, columns, create)
        return super().set(columns, create) if lines is None else self._spliced(lines, fields)

    def remove(self, fields: Sequence[str]) -> Batch:
        lines = splicing.removed(self, fields)
        return super().remove(fields) if lines is None else self._spliced(lines, fields)

    def renamed(self, fields: Mapping[str, str]) -> Batch | None:
        if any(self.has(new) for new in fields.values() if new not in fields):
            return None
        lines = splicing.renamed(self, fields)
        return None if lines is None else self.with_lines(lines)

    def prepended(self, columns: Mapping[str, Column]) -> Batch:
        if not all(map(bytes.startswith, self._lines, repeat(b'{"'))):
            return super().prepended(columns)
        heads = BytesIO(encode_columns(columns, len(self)))
        return self.with_lines([b"%b,%b" % (head[:-2], line[1:]) for head, line in zip(heads, self._lines)])

    def _spliced(self, lines: bytes, fields: Iterable[str]) -> Batch:
        return self._derive(lines, self._known_but(top_level(fields)))

    def _known_but(self, names: Collection[str]) -> dict[str, Column]:
        return {name: column for name, column in self._known.items() if name not in names}

    def _select(self, selection: Selection) -> Batch:
        known = {name: column.select(selection) for name, column in self._known.items()}
        batch = self._derive(selection.of(self._lines), known)
        batch.numbers = selection.of_numbers(self.numbers)
        return batch

    def _set(self, columns: Mapping[str, Column], create: bool) -> Batch:
        if create and not self.has_any(columns):
            tails = tails_of(columns, len(self))
            lines = appended(self.json(), tails, may_be_empty=not self._has_field_in_all())
            return self._derive(lines, self._known | dict(columns))
        rows = self.raw_rows()
        for name, column in columns.items():
            for row, cell in zip(rows, column.cells):
                if create or name in row:
                    row[name] = cell
        unchanged = self._known_but(columns)
        return self._derive(encode_lines(rows), unchanged | dict(columns) if create else unchanged)

    def _has_field_in_all(self) -> bool:
        return any(
            column.has_made("kinds") and type(None) not in column.kinds for column in self._known.values()
        )

    def _remove(self, names: Sequence[str]) -> Batch:
        rows = self.raw_rows()
        for name in names:
            for row in rows:
                row.pop(name, None)
        return self.with_rows(rows)

    def _derive(self, lines: list[bytes] | bytes, known: dict[str, Column]) -> "Lines":
        batch = Lines(lines, self.numbers, self.origin)
        batch._known = known
        return batch


def batches_of(rows: Iterable[Row], size: int = BATCH_ROWS) -> Iterator[Lines]:
    """Dicts of JSON values as batches, numbered from 1. Each waits until it is full."""
    remaining, start = iter(rows), 1
    while some := list(islice(remaining, size)):
        yield Lines.of(some, range(start, start + len(some)))
        start += len(some)
