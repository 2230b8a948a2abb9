"""Finding the type that holds every value of a column. Numbers are read from their JSON, at C speed."""

import re
from collections import defaultdict, deque
from collections.abc import Mapping
from datetime import datetime
from itertools import takewhile
from typing import Any

from gratum_cli.engine.batches import Column
from gratum_cli.values import AS_ZEROS, Number, encode, is_blank
from gratum_cli.values.column_types import NUMBER_KINDS, ColumnType, Kind, Precision
from gratum_cli.values.digits import DOUBLE_DIGITS, INT64, fits_double, most_digits

NULL = type(None)
DATE = b'"0000-00-00"'
TIMESTAMP = b'"0000-00-00T00:00:00"'
_MOMENT = re.compile(rb'"0000-00-00(?P<time>T00:00:00(?:\.(?P<fraction>0{1,9}))?(?P<offset>Z|[+-]00:00)?)?"')
_SCALARS: dict[type, Kind] = {
    bool: "boolean",
    int: "integer",
    float: "decimal",
    Number: "decimal",
    str: "text",
}
_MAX_MEMBERS = 200
_has_last_zero = re.compile(rb"\.[0-9]*0[],]").search


class Profiler:
    """The type of each field that it has seen.

    With `reads_text`, empty text counts as null, and ISO text as a date or timestamp. Lists and objects get
    types for their parts down to `depth` levels; below that they are JSON. With `settles`, a column that has
    shown plain text is not looked at again.
    """

    def __init__(self, reads_text: bool = False, depth: int = 0, settles: bool = False) -> None:
        self._reads_text, self._depth, self._settles = reads_text, depth, settles
        self.types: defaultdict[str, ColumnType] = defaultdict(ColumnType)

    def see(self, columns: Mapping[str, Column]) -> None:
        for name, column in columns.items():
            if not (self._settles and "text" in self.types[name].kinds):
                self.types[name] = self._widened(self.types[name], column, self._depth)

    def _widened(self, known: ColumnType, column: Column, depth: int) -> ColumnType:
        classes = column.kinds - {NULL}
        if self._reads_text and classes == {str}:
            return known if "text" in known.kinds else _with_texts(known, column, depth == self._depth)
        if self._reads_text and str in classes and depth == self._depth and "" in column.values:
            filled = Column([value for value in column.exact if not is_blank(value)])
            return self._widened(known._replace(has_empty_text=True), filled, depth)
        if not classes:
            return known
        kinds = known.kinds | {_kind(found, depth) for found in classes}
        widened = ColumnType(kinds, has_empty_text=known.has_empty_text)
        if kinds <= NUMBER_KINDS:
            precision = _precision(column, known.precision)
            return widened._replace(
                precision=known.precision.widened(precision) if known.kinds else precision
            )
        if kinds == {"list"}:
            items = Column([item for items in filter(None, column.exact) for item in items])
            element = known.element or ColumnType()
            return widened._replace(
                element=self._widened(element, items, depth - 1) if items.cells else element
            )
        if kinds == {"object"} and (known.members or not known.kinds):
            return widened._replace(members=self._members(known, column, depth))
        return widened

    def _members(self, known: ColumnType, column: Column, depth: int) -> dict[str, ColumnType] | None:
        objects = [value for value in column.exact if value is not None]
        members = known.members or dict.fromkeys(objects[0], ColumnType())
        if len(members) > _MAX_MEMBERS or set(map(tuple, objects)) != {tuple(members)}:
            return None
        return {
            name: self._widened(member, Column([found[name] for found in objects]), depth - 1)
            for name, member in members.items()
        }


def _kind(found: type, depth: int) -> Kind:
    if found in _SCALARS:
        return _SCALARS[found]
    return "json" if not depth else "list" if found is list else "object"


def _with_texts(known: ColumnType, column: Column, empty_is_null: bool) -> ColumnType:
    """Text counts as a date or timestamp only in ISO's full spelling, in which it can be given back."""
    as_text = known._replace(kinds=known.kinds | {"text"})
    if column.in_arrow:
        from gratum_cli.engine.batches.arrow.converting import distinct

        column = distinct(column)
    found = shapes(column)
    if b'""' in found and empty_is_null:
        known = known._replace(has_empty_text=True)
        found.remove(b'""')
    if not found:
        return known
    moments = list(takewhile(bool, map(_MOMENT.fullmatch, found)))
    if len(moments) < len(found):
        return as_text
    texts = set(filter(None, column.values))
    try:
        deque(map(datetime.fromisoformat, texts), maxlen=0)
    except ValueError:
        return as_text
    if b"T24" in column.json:  # the next day's midnight
        return as_text
    kinds: set[Kind] = set()
    places = known.precision.places
    for moment in filter(None, moments):
        kinds.add("timestamptz" if moment["offset"] else "timestamp" if moment["time"] else "date")
        places = max(places, len(moment["fraction"] or ""))
    years = [*known.years, int(min(texts)[:4]), int(max(texts)[:4])]
    return known._replace(
        kinds=known.kinds | kinds,
        precision=known.precision._replace(places=places),
        years=(min(years), max(years)),
    )


def _precision(column: Column, known: Precision) -> Precision:
    """What `known` has settled is not looked for again."""
    json = column.json
    whole_digits, places, places_vary = most_digits(json)
    is_short = whole_digits + places <= DOUBLE_DIGITS
    return Precision(
        whole_digits,
        places,
        fits_int64=is_short or (known.fits_int64 and all_int64(column)),
        fits_double=is_short or (known.fits_double and all_doubles(column)),
        places_vary=places_vary,
        has_last_zero=known.has_last_zero or bool(places and _has_last_zero(json)),
        has_exponent=b"e" in json or b"E" in json,
    )


def shapes(column: Column) -> set[bytes]:
    """The spellings among a column's texts, with each digit as 0."""
    return set(column.json[1:-1].translate(AS_ZEROS).split(b",")) - {b"null"}


def spellings(column: Column) -> list[Any]:
    """Each number as it was written, or None."""
    texts = column.json[1:-1].decode().split(",")
    return [None if text == "null" else text for text in texts] if NULL in column.kinds else texts


def all_doubles(column: Column) -> bool:
    """A whole number past 2**53 does not count, since other programs would show its double's own digits."""
    zeros = column.json.translate(AS_ZEROS, b".")
    if b"e" not in zeros and b"0" * (DOUBLE_DIGITS + 1) not in zeros:
        return True
    if int in column.kinds and any(type(value) is int and abs(value) > 2**53 for value in column.values):
        return False
    if Number not in column.kinds and encode(column.values) == column.json:  # each float is as it was spelt
        return True
    return all(map(fits_double, filter(None, spellings(column))))


def all_int64(column: Column) -> bool:
    if b"0" * 19 not in column.json.translate(AS_ZEROS):
        return True
    return all(value in INT64 for value in column.values if type(value) is int)
