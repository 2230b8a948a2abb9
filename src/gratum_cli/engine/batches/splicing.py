"""Changing a few fields in the bytes of JSON lines, which is much cheaper than writing every row anew.

A row that has a field holds its key at least once. So where the key stands in a batch exactly as often as
rows have the field, each of those places is the field. Where that is not sure, these functions give None.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache, partial
from io import BytesIO
from itertools import chain, compress, repeat
from typing import Any, NamedTuple

import msgspec

from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import ABSENT, Column, record_type
from gratum_cli.engine.fields import splits
from gratum_cli.engine.values import encode, encode_lines

_MAX_FIELDS = 3  # each takes a pass over the bytes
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
    return Column(list(map(getattr, records, repeat("f0"), repeat(ABSENT))))


@lru_cache(maxsize=256)
def _array_decoder(name: str) -> Any:
    return msgspec.json.Decoder(list[record_type((name,)) | None]).decode  # type: ignore[misc]


def overwritten(batch: Batch, columns: Mapping[str, Column], create: bool) -> list[bytes] | None:
    """The lines of `batch.set`, if that adds a field to no row."""
    if not (places := _places(batch, columns)):
        return None
    if create and any(0 in place.column.present for place in places):
        return None
    data = batch.json()
    for place, column in zip(places, columns.values()):
        if not (cut := _cut_out(data, place, before=b"")):
            return None
        start, (head, *tails) = cut
        cells = encode_lines(list(compress(column.cells, place.column.present)))
        fields = (start + cells.replace(b"\n", b"\n" + start)).split(b"\n")
        data = head + b"".join(chain.from_iterable(zip(fields, tails)))
    return BytesIO(data).readlines()


def removed(batch: Batch, fields: Sequence[str]) -> list[bytes] | None:
    """The lines of `batch.remove`."""
    if not (places := _places(batch, fields)):
        return None
    data = batch.json()
    for place in places:
        if not (cut := _cut_out(data, place, before=rb"(?:\{|, ?)")):
            return None
        start, pieces = cut
        if start.startswith(b"{"):  # the first field has its comma behind it
            data = b"{".join([pieces[0], *map(bytes.lstrip, pieces[1:], repeat(b", \t"))])
        else:
            data = b"".join(pieces)
    return BytesIO(data).readlines()


def renamed(batch: Batch, names: Mapping[str, str]) -> list[bytes] | None:
    """The lines with `{field: new field}`, each in the same object. The caller rules out collisions."""
    if not (places := _places(batch, names)):
        return None
    data, keys = batch.json(), {}
    for place, (old, new) in zip(places, names.items()):
        prefix = old.removesuffix(place.key)
        if not (new.startswith(prefix) and _stands_alone(data, place)) or "." in new[len(prefix) :]:
            return None
        mark = bytes([len(keys)])  # no JSON holds these bytes
        data, keys[mark] = data.replace(encode(place.key), mark), encode(new[len(prefix) :])
    for mark, key in keys.items():
        data = data.replace(mark, key)
    return BytesIO(data).readlines()


def _places(batch: Batch, fields: Collection[str]) -> list[Place] | None:
    if len(fields) > _MAX_FIELDS or any(parent in fields for field in fields for parent, _ in splits(field)):
        return None
    batch.load(fields)
    places = [place for field in fields if (place := find(batch.named, field))]
    return places if len(places) == len(fields) else None


def _stands_alone(data: bytes, place: Place) -> bool:
    """Whether every row spells the key one way, and nothing else is spelt so."""
    may_be_escaped = b"\\" in data and (_escapes_ascii(data) if place.key.isascii() else b"\\u" in data)
    if may_be_escaped or not _is_plain(place.key):
        return False
    return data.count(encode(place.key)) == place.column.present.count(1) > 0


def _cut_out(data: bytes, place: Place, before: bytes) -> tuple[bytes, list[bytes]] | None:
    """What leads up to the value, which must be alike in all rows, and the bytes between the fields."""
    key, cells = encode(place.key), list(compress(place.column.cells, place.column.present))
    if set(map(type, cells)) != {msgspec.Raw} or not _stands_alone(data, place):
        return None
    at = data.index(key)
    start = re.search(before + re.escape(key) + b": ?", data[max(0, at - 2) : at + len(key) + 2])
    if not start:
        return None
    head, *rests = data.split(start[0])
    tails = list(map(bytes.removeprefix, rests, cells))
    if len(rests) != len(cells) or sum(map(len, rests)) - sum(map(len, tails)) != sum(map(len, cells)):
        return None
    return start[0], [head, *tails]
