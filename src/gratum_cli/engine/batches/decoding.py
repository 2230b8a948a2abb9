"""Taking JSON lines apart, no further than the steps need. A line that is no object raises DecodeError.

One with a key twice raises RepeatedKey, if that would cost a value that is asked for.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from itertools import chain, repeat
from operator import iadd, is_not
from typing import Any

import msgspec
import stringzilla
from msgspec.structs import astuple

from gratum_cli.engine.batches import repeated_keys
from gratum_cli.engine.batches.column import ABSENT, Column, record_type
from gratum_cli.values import Row, decode_shallow, encode, encode_lines, splits

_CACHED_ROWS = 128  # their cells stay in the processor's cache
_PICKERS: Sequence[Callable[[list[Any]], list[Any]]] = (  # twice as fast as attrgetter
    lambda records: [record.f0 for record in records],
    lambda records: [record.f1 for record in records],
    lambda records: [record.f2 for record in records],
    lambda records: [record.f3 for record in records],
)


@dataclass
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


def named_columns(
    lines: list[bytes], names: Collection[str], joined: bytes | None, spelt: set[str] | None = None
) -> dict[str, Column]:
    """A name that is not in `spelt` goes straight to its values, and is added there if those fall short."""
    valued = frozenset(() if spelt is None else names).difference(spelt or ())
    if not (record := record_type(tuple(sorted(names)), valued=valued)):
        return split(raw_rows(lines), names)

    def spelling(name: str) -> list[Any]:
        assert spelt is not None
        spelt.add(name)
        return named_columns(lines, [name], joined)[name].cells

    columns = {
        name: _Valued(name, found, spelling) if name in valued else Column(found)
        for name, found in zip(sorted(names), _fields(map(_decoder(record), lines), len(names)))
    }
    rows = {name: column.present.count(1) for name, column in columns.items()}
    counts = {name: count + _count_within(lines, name) for name, count in rows.items() if count}
    if counts and not repeated_keys.stand_only(counts, joined or b"".join(lines)):
        raw_rows(lines)  # which is slower, and tells for sure whether a row has one twice
    for column in map(columns.__getitem__, valued):
        if not column.kinds.isdisjoint((dict, list)):
            repeated_keys.checked(column.json, column.values)
    return columns


def _count_within(lines: list[bytes], name: str) -> int:
    """How often the key stands in the fields that hold it in the first row, as id does in user."""
    key = encode(name)
    holders = tuple(field for field, cell in decode_shallow(lines[0]).items() if key in bytes(cell))
    if not (holders and (record := record_type(holders))):
        return 0
    return encode(list(map(astuple, map(_decoder(record), lines)))).count(key)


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
        records = list(map(_decoder(record), some))
        repeated_keys.check(some, encode_lines(records))
        return records

    return chain.from_iterable(map(checked, range(0, len(lines), _CACHED_ROWS)))


def _fields(records: Iterable[Any], width: int) -> list[list[Any]]:
    if width <= len(_PICKERS):
        held = list(records)
        return [pick(held) for pick in _PICKERS[:width]]
    cells: list[Any] = reduce(iadd, map(astuple, records), [])
    return [cells[at::width] for at in range(width)]


@lru_cache(maxsize=256)
def _decoder(record: Any) -> Any:
    return msgspec.json.Decoder(record).decode


class _Valued(Column):
    """Values, with ABSENT among them. Their spelling takes another pass over the lines."""

    def __init__(self, name: str, values: list[Any], spelling: Callable[[str], list[Any]]) -> None:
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
        return self._spelling(self._name)
