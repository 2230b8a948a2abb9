"""Rows held as the JSON lines that they came in, so that what no step names is never decoded."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from io import BytesIO
from itertools import chain, islice, repeat
from operator import attrgetter, contains
from typing import Any

import msgspec

from gratum_cli.engine.batches import splicing
from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import (
    ABSENT,
    Column,
    Packed,
    Selection,
    Unpacked,
    encode_columns,
    record_type,
)
from gratum_cli.engine.fields import splits
from gratum_cli.engine.values import MAX_DEPTH, Row, encode_lines, is_too_deep

BATCH_ROWS = 2000
_decode_shallow = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


@lru_cache(maxsize=256)
def _decoder(record: Any) -> Any:
    return msgspec.json.Decoder(record).decode


def _top_level(fields: Iterable[str]) -> list[str]:
    """The names under which these fields may be found."""
    return sorted({name for field in fields for name in (field, *dict(splits(field)))})


def _with_line_feeds(block: bytes) -> bytes:
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return block if block.endswith(b"\n") or not block else block + b"\n"


class Lines(Batch):
    def __init__(self, lines: list[bytes] | bytes, numbers: Sequence[int] | None = None) -> None:
        """Each line is one JSON object and a line feed. Lines that come joined are split only if need be."""
        self._joined = lines if isinstance(lines, bytes) else None
        if isinstance(lines, list):
            self._lines = lines
        self._known: dict[str, Column] = {}
        self._asked: set[str] = set()  # "rows" or "columns"
        self._used: set[str] = set()  # the names that were read
        self._spare: dict[str, Any] = {}  # what `parse` made, for the first who asks
        self.numbers = range(1, len(self._lines) + 1) if numbers is None else numbers

    @cached_property
    def _lines(self) -> list[bytes]:
        return BytesIO(self.json()).readlines()

    @classmethod
    def of(cls, rows: Iterable[Row], numbers: Sequence[int] | None = None) -> "Lines":
        """From dicts of JSON values or cells."""
        return cls(encode_lines(rows), numbers)

    def __reduce__(self) -> tuple[Any, ...]:
        numbers = self.numbers if isinstance(self.numbers, range) else list(self.numbers)
        return Lines, (self.json(), numbers), {"origin": self.origin}

    def load(self, fields: Iterable[str]) -> None:
        if missing := [name for name in _top_level(fields) if name not in self._known]:
            self._decode(missing)

    @classmethod
    def parse(cls, block: bytes, fields: Iterable[str], like: "Lines | None" = None) -> "Lines | None":
        """From text with any line ends, if every line is a JSON object.

        The same pass decodes these fields, and whatever was asked of the batch before.
        """
        batch = cls(_with_line_feeds(block))
        if max(map(len, batch._lines), default=0) > 2 * MAX_DEPTH and any(map(is_too_deep, batch._lines)):
            return None
        try:
            if (names := cls.names_to_load(fields, like)) is not None:
                batch._decode(names)
            elif like and "rows" in like._asked:
                batch._spare["rows"] = rows = batch._parse_rows()
                batch._split(rows, _top_level(fields))
            else:
                batch._spare["columns"] = batch._parse_columns()
        except msgspec.DecodeError:
            return None
        return batch

    @classmethod
    def vouched(cls, block: bytes, size: int, columns: Mapping[str, Packed]) -> "Lines":
        """From text that another process has parsed."""
        batch = cls(_with_line_feeds(block), range(1, size + 1))
        batch._known = {name: Unpacked(*packed) for name, packed in columns.items()}
        return batch

    @staticmethod
    def names_to_load(fields: Iterable[str], like: "Lines | None") -> list[str] | None:
        """None if the batch before was taken apart whole."""
        if like and like._asked:
            return None
        return sorted({*_top_level(fields), *(like._used if like else ())})

    def _decode(self, names: Sequence[str], closed: bool = False) -> None:
        if not (record := record_type(tuple(names), closed)):
            self._split(self._parse_rows(), names)
            return
        records = map(_decoder(record), self._lines)
        if len(names) <= 3:
            held = list(records)
            columns = [list(map(attrgetter(f"f{at}"), held)) for at in range(len(names))]
        else:
            cells = list(chain.from_iterable(map(msgspec.structs.astuple, records)))
            columns = [cells[at :: len(names)] for at in range(len(names))]
        self._known.update(zip(names, map(Column, columns)))

    def _split(self, rows: list[Row], names: Iterable[str]) -> None:
        for name in names:
            self._known[name] = Column(list(map(dict.get, rows, repeat(name), repeat(ABSENT))))

    def named(self, name: str) -> Column:
        if name not in self._known:
            self.load([name])
        self._used.add(name)
        return self._known[name]

    def column(self, field: str) -> Column:
        place = splicing.find(self.named, field)
        return place.column if place else super().column(field)

    def columns(self) -> dict[str, Column]:
        self._asked.add("columns")
        return self._spare.pop("columns", None) or self._parse_columns()

    def _parse_columns(self) -> dict[str, Column]:
        names = list(_decode_shallow(self._lines[0])) if self._lines else []
        try:  # most often the first row has them all
            if not record_type(tuple(names), True):
                raise msgspec.ValidationError
            self._decode(names, closed=True)
        except msgspec.ValidationError:
            rows = self._parse_rows()
            names = list(dict.fromkeys(chain.from_iterable(rows)))
            self._split(rows, names)
        return {name: self._known[name] for name in names}

    def lines(self) -> list[bytes]:
        return self._lines

    def json(self) -> bytes:
        return b"".join(self._lines) if self._joined is None else self._joined

    def raw_rows(self) -> list[Row]:
        self._asked.add("rows")
        return self._spare.pop("rows", None) or self._parse_rows()

    def _parse_rows(self) -> list[Row]:
        return list(map(_decode_shallow, self._lines))

    def with_rows(self, rows: Iterable[Row]) -> "Lines":
        return self._derive(encode_lines(rows), {})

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
        columns = {
            field: cells if isinstance(cells, Column) else Column(cells) for field, cells in fields.items()
        }
        lines = splicing.overwritten(self, columns, create)
        return super().set(columns, create) if lines is None else self._spliced(lines, fields)

    def remove(self, fields: Sequence[str]) -> Batch:
        lines = splicing.removed(self, fields)
        return super().remove(fields) if lines is None else self._spliced(lines, fields)

    def _spliced(self, lines: bytes, fields: Iterable[str]) -> Batch:
        changed = _top_level(fields)
        return self._derive(
            lines, {name: column for name, column in self._known.items() if name not in changed}
        )

    def _select(self, selection: Selection) -> Batch:
        known = {name: column.select(selection) for name, column in self._known.items()}
        batch = self._derive(selection.of(self._lines), known)
        batch.numbers = selection.of_numbers(self.numbers)
        return batch

    def _set(self, columns: Mapping[str, Column], create: bool) -> Batch:
        if create and not self._has_any(columns):
            lines = self._append(columns)
            if lines is not None:
                return self._derive(lines, self._known | dict(columns))
        rows = self.raw_rows()
        for name, column in columns.items():
            for row, cell in zip(rows, column.cells):
                if create or name in row:
                    row[name] = cell
        unchanged = {name: column for name, column in self._known.items() if name not in columns}
        return self._derive(encode_lines(rows), unchanged | dict(columns) if create else unchanged)

    def _has_any(self, names: Collection[str]) -> bool:
        self.load(names)
        return any(1 in self.named(name).present for name in names)

    def _append(self, columns: Mapping[str, Column]) -> bytes | None:
        """Write new fields over each line's closing brace, unless a line is `{}` or ends in spaces."""
        size = len(self.json()) if self._joined else sum(map(len, self._lines))
        heads = list(map(bytes.removesuffix, self._lines, repeat(b"}\n")))
        if not (self._has_field_in_all() or all(map(contains, heads, repeat(ord('"'))))):
            return None
        tails = b"," + encode_columns(columns, len(self))[1:].replace(b"\n{", b"\n,")
        parts = heads * 2
        parts[::2], parts[1::2] = heads, BytesIO(tails).readlines()[: len(self)]
        joined = b"".join(parts)
        return joined if len(joined) == size - 2 * len(self) + len(tails) else None

    def _has_field_in_all(self) -> bool:
        return any(
            "kinds" in vars(column) and type(None) not in column.kinds for column in self._known.values()
        )

    def _remove(self, names: Sequence[str]) -> Batch:
        rows = self.raw_rows()
        for name in names:
            for row in rows:
                row.pop(name, None)
        return self.with_rows(rows)

    def _derive(self, lines: list[bytes] | bytes, known: dict[str, Column]) -> "Lines":
        batch = Lines(lines, self.numbers)
        batch._known, batch.origin = known, self.origin
        return batch


def batches_of(rows: Iterable[Row], size: int = BATCH_ROWS) -> Iterator[Lines]:
    """Dicts of JSON values as batches, numbered from 1. Each waits until it is full."""
    remaining, start = iter(rows), 1
    while some := list(islice(remaining, size)):
        yield Lines.of(some, range(start, start + len(some)))
        start += len(some)
