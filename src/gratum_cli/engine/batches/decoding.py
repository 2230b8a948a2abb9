"""Taking JSON lines apart, no further than the steps need. A line that is no object raises DecodeError.

One with a key twice raises RepeatedKey, if that would cost a value that is asked for.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from io import BytesIO
from itertools import chain, repeat
from operator import iadd, is_not
from typing import Any

import msgspec
import stringzilla
from msgspec.structs import astuple

from gratum_cli.engine.batches import repeated_keys
from gratum_cli.engine.batches.column import ABSENT, Column, record_type
from gratum_cli.engine.batches.selection import Selection, count_set
from gratum_cli.values import Row, decode_shallow, encode, encode_lines, splits

Columns = dict[str, Column]
_FEW_ROWS = 1 / 8  # of a batch
_CACHED_ROWS = 128  # their cells stay in the processor's cache
_PICKERS: Sequence[Callable[[list[Any]], list[Any]]] = (  # twice as fast as attrgetter
    lambda records: [record.f0 for record in records],
    lambda records: [record.f1 for record in records],
    lambda records: [record.f2 for record in records],
    lambda records: [record.f3 for record in records],
)


@dataclass(eq=False, repr=False)
class Demand:
    """What the steps asked of a batch. The pass that validates the next one gets the same ready."""

    names: set[str] = field(default_factory=set)
    spelt: set[str] = field(default_factory=set)  # the names of which values alone were not enough
    whole: set[str] = field(default_factory=set)  # "rows" or "columns"


def top_level(fields: Iterable[str]) -> set[str]:
    """The names under which these fields may be found."""
    return {name for field in fields for name in (field, *dict(splits(field)))}


def raw_rows(lines: list[bytes]) -> list[Row]:
    rows = list(map(decode_shallow, lines))
    repeated_keys.check(lines, encode_lines(rows))
    return rows


def split(rows: list[Row], names: Iterable[str]) -> dict[str, Column]:
    return {name: Column(list(map(dict.get, rows, repeat(name), repeat(ABSENT)))) for name in names}


def named_columns(text: bytes, rows: int, names: Collection[str], spelt: set[str] | None = None) -> Columns:
    """Of so many lines, which end with line feeds.

    A name that is not in `spelt` goes straight to its values, and is added there if those fall short.
    """
    valued = frozenset(() if spelt is None else names).difference(spelt or ())
    if not (record := record_type(tuple(sorted(names)), valued=valued)):
        return split(raw_rows(lines_of(text)), names)

    def spelling(name: str, selection: Selection | None) -> list[Any]:
        if selection is not None:
            return named_columns(b"".join(selection.of(lines_of(text))), len(selection), [name])[name].cells
        assert spelt is not None
        spelt.add(name)
        return named_columns(text, rows, [name])[name].cells

    columns = {
        name: _Valued(name, found, spelling) if name in valued else Column(found)
        for name, found in zip(sorted(names), _fields(_records(text, rows, record), len(names)))
    }
    having = {name: count_set(column.present) for name, column in columns.items()}
    counts = {name: count + _count_within(text, name) for name, count in having.items() if count}
    if counts and not repeated_keys.stand_only(counts, text):
        raw_rows(lines_of(text))  # which is slower, and tells for sure whether a row has one twice
    for column in map(columns.__getitem__, valued):
        if not column.kinds.isdisjoint((dict, list)):
            repeated_keys.checked(column.json, column.values)
    return columns


def lines_of(text: bytes) -> list[bytes]:
    return BytesIO(text).readlines()


def _records(text: bytes, rows: int, record: Any) -> list[Any]:
    """One call for all the lines would also take two objects on a line, or one on two.

    But no object can go on from a line that ends with a brace to one that starts with one.
    """
    decoder = _decoder(record)
    if text.startswith(b"{") and stringzilla.count(text, b"}\n{") == rows - 1:
        records: list[Any] = decoder.decode_lines(text)
        if len(records) == rows:
            return records
    return list(map(decoder.decode, lines_of(text)))


def _count_within(text: bytes, name: str) -> int:
    """How often the key stands in the fields that hold it in the first row, as id does in user."""
    key, first = encode(name), decode_shallow(text[: text.index(b"\n")])
    holders = tuple(field for field, cell in first.items() if key in bytes(cell))
    if not (holders and (record := record_type(holders))):
        return 0
    return encode(list(map(astuple, _decoder(record).decode_lines(text)))).count(key)


def all_columns(lines: list[bytes]) -> dict[str, Column]:
    names = tuple(decode_shallow(lines[0])) if lines else ()
    if record := record_type(names, closed=True):
        try:  # most often the first row has them all
            return dict(zip(names, map(Column, _fields(_whole_records(lines, record), len(names)))))
        except msgspec.ValidationError:
            pass
    rows = raw_rows(lines)
    found = dict.fromkeys(chain.from_iterable(rows))
    if 2 * sum(map(len, rows)) > len(found) * len(rows):
        return split(rows, found)
    cells = {name: [ABSENT] * len(rows) for name in found}  # most stay so
    for at, row in enumerate(rows):
        for name, cell in row.items():
            cells[name][at] = cell
    return dict(zip(cells, map(Column, cells.values())))


def flat_cells(text: bytes, lines: list[bytes], names: Iterable[str]) -> Iterator[tuple[msgspec.Raw, ...]]:
    """Each row's cells, few of which are held. Raises ValidationError for other names or a nested object."""
    record = record_type(tuple(names), closed=True)
    if not record or stringzilla.count(text, b"{") != len(lines):
        raise msgspec.ValidationError
    return map(astuple, _whole_records(lines, record))


def _whole_records(lines: list[bytes], record: Any) -> Iterator[Any]:
    def checked(start: int) -> list[Any]:
        some = lines[start : start + _CACHED_ROWS]
        records = list(map(_decoder(record).decode, some))
        repeated_keys.check(some, encode_lines(records))
        return records

    return chain.from_iterable(map(checked, range(0, len(lines), _CACHED_ROWS)))


def _fields(records: Iterable[Any], width: int) -> list[list[Any]]:
    if width <= len(_PICKERS):
        held = records if isinstance(records, list) else list(records)
        return [pick(held) for pick in _PICKERS[:width]]
    cells: list[Any] = reduce(iadd, map(astuple, records), [])
    return [cells[at::width] for at in range(width)]


@lru_cache(maxsize=256)
def _decoder(record: Any) -> Any:
    return msgspec.json.Decoder(record)


class _Valued(Column):
    """Values, with ABSENT among them. Their spelling takes another pass over the lines."""

    def __init__(
        self, name: str, values: list[Any], spelling: Callable[[str, Selection | None], list[Any]]
    ) -> None:
        self._name, self._spelling = name, spelling
        self.values, self.present = values, b"\1" * len(values)
        if values and values[0] is ABSENT and values.count(ABSENT) == len(values):
            self.cells, self.values, self.present = values, [None] * len(values), bytes(len(values))
        elif msgspec.Raw in self.kinds:
            self.present = bytes(map(is_not, values, repeat(ABSENT)))
            self.values = [None if value is ABSENT else value for value in values]
            self.kinds = self.kinds - {msgspec.Raw} | {type(None)}

    @cached_property
    def cells(self) -> list[Any]:
        return self._spelling(self._name, None)

    def cells_at(self, selection: Selection) -> list[Any]:
        if "cells" in vars(self) or len(selection) > _FEW_ROWS * len(self.values):
            return super().cells_at(selection)
        return self._spelling(self._name, selection)
