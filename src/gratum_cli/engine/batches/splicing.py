"""Changing a few fields in the bytes of JSON lines, which is cheaper than writing every row anew.

A row that has a field holds its key at least once. So where the key stands in a batch exactly as often as
rows have the field, each of those places is the field. Where that is not sure, these functions give None.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache, partial
from io import BytesIO
from itertools import compress, repeat
from typing import Any, NamedTuple

import msgspec

from gratum_cli.engine.batches import repeated_keys
from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import ABSENT, Column, record_type
from gratum_cli.values import encode, encode_lines, splits

_MAX_FIELDS = 4  # each takes a pass over the bytes
_is_plain = re.compile(r'\w[^"\\/\x00-\x1f]*').fullmatch
_escapes_ascii = re.compile(rb"\\u00[2-7]").search


class Place(NamedTuple):
    key: str  # in the object that holds the field
    column: Column  # whose cells are still JSON


def find(named: Callable[[str], Column], field: str) -> Place | None:
    """Where a name or dotted path leads, if that is the same in all rows that have it."""
    ways = [(parent, rest) for parent, rest in splits(field) if 1 in named(parent).present]
    if not ways:
        return Place(field, named(field))
    (parent, rest), *others = ways
    if others or 1 in named(field).present or not record_type((rest,)):
        return None
    try:
        return find(partial(_inside, named(parent)), rest)
    except msgspec.ValidationError:  # some parent is no object
        return None


def _inside(objects: Column, name: str) -> Column:
    records = _array_decoder(name)(objects.json)
    column = Column(list(map(getattr, records, repeat("f0"), repeat(ABSENT))))
    if (times := column.present.count(1)) and not repeated_keys.stand_only({name: times}, objects.json):
        repeated_keys.check_whole([objects.json])
    return column


@lru_cache(maxsize=256)
def _array_decoder(name: str) -> Any:
    return msgspec.json.Decoder(list[record_type((name,)) | None]).decode  # type: ignore[misc]


def overwritten(batch: Batch, columns: Mapping[str, Column], create: bool) -> bytes | None:
    """The lines of `batch.set`, if that adds a field to no row."""
    if not (_pays(columns) and (places := _places(batch, columns))):
        return None
    if create and any(0 in place.column.present for place in places):
        return None
    data = batch.json()
    for place, column in zip(places, columns.values()):
        if not (pieces := _cut_out(data, place)):
            return None
        parts = [encode(place.key) + b":"] * (3 * len(pieces) - 2)
        parts[::3] = pieces
        parts[2::3] = encode_lines(_where_present(column.cells, place)).split(b"\n")[:-1]
        data = b"".join(parts)
    return data


def removed(batch: Batch, fields: Sequence[str]) -> bytes | None:
    """The lines of `batch.remove`."""
    if not (_pays(fields) and (places := _places(batch, fields))):
        return None
    data = batch.json()
    for place in places:
        if not (pieces := _cut_out(data, place)):
            return None
        head, *tails = pieces
        comma = b", " if head.endswith(b" ") else b","
        if all(map(bytes.endswith, pieces[:-1], repeat(comma))):
            data = b"".join([*map(bytes.removesuffix, pieces[:-1], repeat(comma)), pieces[-1]])
        elif all(map(bytes.endswith, pieces[:-1], repeat(b"{"))):  # the first field has its comma behind it
            data = b"".join([head, *map(bytes.lstrip, tails, repeat(b", \t"))])
        else:
            return None
    return data


def renamed(batch: Batch, names: Mapping[str, str]) -> bytes | None:
    """The lines with `{field: new field}`, each in the same object. The caller rules out collisions."""
    if not (places := _places(batch, names)):
        return None
    data = batch.json()
    keys: dict[bytes, bytes] = {}
    for place, (old, new) in zip(places, names.items()):
        prefix = old.removesuffix(place.key)
        name = new.removeprefix(prefix)
        if "." in name or not new.startswith(prefix) or not (pieces := _split(data, place)):
            return None
        mark = bytes([len(keys)])  # no JSON holds these bytes
        data, keys[mark] = mark.join(pieces), encode(name)
    for mark, key in keys.items():
        data = data.replace(mark, key)
    return data


def repeated(batch: Batch, field: str, parts: Sequence[Sequence[msgspec.Raw]]) -> bytes | None:
    """Each line once for each of its parts, which takes the field's place."""
    if not ((places := _places(batch, [field])) and (pieces := _cut_out(batch.json(), places[0]))):
        return None
    lines = BytesIO((encode(places[0].key) + b":\0").join(pieces))
    halves = map(bytes.partition, lines, repeat(b"\0"))
    return b"".join(
        [
            head + (tail + head).join(cells) + tail if has_field else head
            for (head, has_field, tail), cells in zip(halves, parts)
        ]
    )


def _pays(fields: Collection[str]) -> bool:
    """For several top-level fields, one pass over raw rows is cheaper."""
    return len(fields) == 1 or any("." in field for field in fields)


def _places(batch: Batch, fields: Collection[str]) -> list[Place] | None:
    if len(fields) > _MAX_FIELDS or any(parent in fields for field in fields for parent, _ in splits(field)):
        return None
    batch.load(fields)
    places = [place for field in fields if (place := find(batch.named, field))]
    return places if len(places) == len(fields) else None


def _split(data: bytes, place: Place) -> list[bytes] | None:
    """The bytes between the field's keys, if all rows spell it one way and nothing else is spelt so."""
    may_be_escaped = b"\\" in data and (_escapes_ascii(data) if place.key.isascii() else b"\\u" in data)
    if may_be_escaped or not _is_plain(place.key) or 1 not in place.column.present:
        return None
    pieces = data.split(encode(place.key))
    return pieces if len(pieces) - 1 == place.column.present.count(1) else None


def _cut_out(data: bytes, place: Place) -> list[bytes] | None:
    """The same without the colons and values, if all rows space them alike."""
    cells = _where_present(place.column.cells, place)
    if set(map(type, cells)) != {msgspec.Raw} or not (pieces := _split(data, place)):
        return None
    colon = b": " if pieces[1].startswith(b": ") else b":"
    pieces[1:] = map(bytes.removeprefix, map(bytes.removeprefix, pieces[1:], repeat(colon)), cells)
    cut = sum(map(len, cells)) + len(cells) * len(encode(place.key) + colon)
    return pieces if sum(map(len, pieces)) == len(data) - cut else None


def _where_present(cells: list[Any], place: Place) -> list[Any]:
    return list(compress(cells, place.column.present)) if 0 in place.column.present else cells
