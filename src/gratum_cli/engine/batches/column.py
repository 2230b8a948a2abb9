"""One field of a batch, decoded no further than a step needs."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import repeat
from operator import is_not
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from gratum_cli.engine.batches import repeated_keys
from gratum_cli.engine.batches.selection import Selection
from gratum_cli.values import (
    SCALARS,
    Number,
    decode,
    decode_moved,
    decode_plain,
    decoder_for,
    encode,
    encode_lines,
)

if TYPE_CHECKING:
    from gratum_cli.engine.batches.vectors.numeric import Numbers

_decode_values: Callable[[bytes], list[Any]] = decode_plain
_decode_exact: Callable[[bytes], list[Any]] = decode

MIN_ARROW_ROWS = 100  # for fewer, the calls cost more than they save
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
decode_cells = msgspec.json.Decoder(list[msgspec.Raw]).decode

# The cell of a row that lacks the field. It reads and writes as null; tell it apart with `is`.
ABSENT = msgspec.Raw(b"null")


class Column:
    """Three views of the same values, each made on first use. Never change their lists.

    `cells` are opaque, and cheapest for copying to another column or row. `values` are for computing.
    `exact` are values whose floats keep their spelling, for what may be both looked at and written.
    """

    in_arrow = False  # which can be asked without loading Arrow

    def __init__(self, cells: list[Any]) -> None:
        self.cells = cells

    @cached_property
    def cells(self) -> list[Any]:
        raise NotImplementedError  # a lazy subclass makes them here instead

    def has_made(self, view: Literal["json", "values", "kinds", "numbers"]) -> bool:
        """Whether that view costs nothing now."""
        return view in vars(self)

    @cached_property
    def _plain_kinds(self) -> frozenset[type] | None:
        """The types among the cells, if all are plain values already."""
        cells = self.cells
        if cells and type(cells[0]) is msgspec.Raw:
            return None
        kinds = frozenset(map(type, cells))
        return kinds if kinds <= SCALARS - {Number} else None

    @property
    def is_plain(self) -> bool:
        """Whether its cells are its values."""
        return self._plain_kinds is not None

    @cached_property
    def json(self) -> bytes:
        """The values as one JSON array."""
        return encode(self.cells)

    @cached_property
    def values(self) -> list[Any]:
        return self.cells if self.is_plain else self._decode()

    def _decode(self) -> list[Any]:
        try:
            values = _decode_values(self.json)
        except msgspec.ValidationError:  # 1e999 is JSON, but no float
            values = _decode_exact(self.json)
        return repeated_keys.checked(self.json, values)

    @cached_property
    def kinds(self) -> frozenset[type]:
        """The types among `values`."""
        if not self.has_made("values") and self._is_json and (kinds := _number_kinds(self.json)):
            return kinds
        values = self.values
        return vars(self).get("_plain_kinds") or frozenset(map(type, values))

    @property
    def _is_json(self) -> bool:
        """Whether its values have to be decoded."""
        return not self.is_plain

    @cached_property
    def exact(self) -> list[Any]:
        may_differ = not self.kinds.isdisjoint((float, list, dict)) or (
            int in self.kinds and 0 in self.values and b"-0" in self.json
        )
        if not may_differ or encode(self.values) == self.json:
            return self.values
        values: list[Any] = decoder_for(self.json)(self.json)
        return values

    @cached_property
    def present(self) -> bytes:
        """A mask of the rows that have the field."""
        if self.is_plain or (self.has_made("json") and b"null" not in self.json):
            return b"\1" * len(self.cells)
        return bytes(map(is_not, self.cells, repeat(ABSENT)))

    @cached_property
    def has_blanks(self) -> bool:
        return type(None) in self.kinds or (str in self.kinds and "" in self.values)

    @property
    def has_objects(self) -> bool:
        json = self.json
        return b"{" in json and (json.startswith(b"[{") or (b",{" in json and dict in self.kinds))

    @property
    def nests(self) -> bool:
        """Whether any value is an object or a list. Most often the first tells."""
        must_decode = not (self.in_arrow or self.has_made("values") or self.is_plain)
        return (must_decode and self.json[1] in b"{[") or not self.kinds.isdisjoint((dict, list))

    @cached_property
    def movable(self) -> list[Any]:
        """Values to take apart and move, in which a fraction is an opaque cell."""
        return repeated_keys.checked(self.json, list(decoder_for(self.json, decode_moved)(self.json)))

    @cached_property
    def numbers(self) -> "Numbers | None":
        """Its values, if it is in Arrow and has only numbers and nulls."""
        return None

    @cached_property
    def coded(self) -> "tuple[Column, Sequence[int]] | None":
        """If it is in Arrow and repeats itself: its distinct cells in order, and each row's index there."""
        return None

    def tested(self, test: Callable[["Column"], bytes]) -> bytes:
        """The mask of a test that judges each value by itself, and so may get each only once."""
        return test(self)

    def filled(self) -> "Column":
        """With null where the field is absent."""
        if 0 not in self.present:
            return self
        return Column([None if cell is ABSENT else cell for cell in self.cells])

    def cells_at(self, selection: Selection) -> list[Any]:
        return selection.of(self.cells)

    def select(self, selection: Selection) -> "Column":
        return _Selected(self, selection)

    def encode_all(self, columns: Mapping[str, "Column"], size: int) -> bytes | None:
        """These columns as JSON Lines, if this kind of column knows a faster way than `encode_columns`."""
        return None


def _number_kinds(json: bytes) -> frozenset[type] | None:
    """The characters of an array tell them, if it has only numbers of a usual form."""
    if json[1] not in b"-0123456789" or b"0" * 300 in (shapes := json.translate(_ZEROS)):
        return None
    marks = shapes[1:-1].translate(None, b"-0")
    points, commas = marks.count(b"."), marks.count(b",")
    if points + commas < len(marks):
        return None
    return frozenset([float] * (points > 0) + [int] * (points <= commas))


def as_columns(fields: Mapping[str, Column | list[Any]]) -> dict[str, Column]:
    return {name: cells if isinstance(cells, Column) else Column(cells) for name, cells in fields.items()}


class Unpacked(Column):
    _is_json = True

    def __init__(self, json: bytes, present: bytes) -> None:
        self.json, self.present = json, present

    @cached_property
    def cells(self) -> list[Any]:
        cells = decode_cells(self.json)
        return (
            [cell if has else ABSENT for cell, has in zip(cells, self.present)]
            if 0 in self.present
            else cells
        )

    @cached_property
    def values(self) -> list[Any]:
        return self._decode()


class _Selected(Column):
    """Part of another column, so that a filter pays nothing for fields that are never read."""

    def __init__(self, whole: Column, selection: Selection) -> None:
        self._whole, self._selection = whole, selection

    @cached_property
    def cells(self) -> list[Any]:
        return self._whole.cells_at(self._selection)

    @cached_property
    def values(self) -> list[Any]:
        if self._whole.has_made("values"):
            return self._selection.of(self._whole.values)
        return self.cells if self.is_plain else self._decode()

    @cached_property
    def kinds(self) -> frozenset[type]:
        if self._selection and self._whole.has_made("kinds") and len(self._whole.kinds) == 1:
            return self._whole.kinds
        return frozenset(map(type, self.values))

    @cached_property
    def present(self) -> bytes:
        present = self._whole.present
        return bytes(self._selection.of(present)) if 0 in present else b"\1" * len(self._selection)


@lru_cache(maxsize=256)
def record_type(names: tuple[str, ...], closed: bool = False, valued: frozenset[str] = frozenset()) -> Any:
    """A struct with `f0`, `f1`… for the names, as cells or values. None if msgspec cannot name one so."""
    attributes = [f"f{index}" for index in range(len(names))]
    try:
        return msgspec.defstruct(
            "Record",
            [(at, Any if name in valued else msgspec.Raw, ABSENT) for at, name in zip(attributes, names)],
            rename=dict(zip(attributes, names)),
            forbid_unknown_fields=closed,
            omit_defaults=closed,
            gc=False,
        )
    except ValueError:
        return None


def mostly_in_arrow(columns: Mapping[str, Column], size: int) -> bool:
    """Whether it pays to handle all of these columns in Arrow."""
    in_arrow = sum(column.in_arrow for column in columns.values())
    return size >= MIN_ARROW_ROWS and 2 * in_arrow >= len(columns) > 0


def encode_columns(columns: Mapping[str, Column], size: int) -> bytes:
    """Columns as JSON Lines."""
    if not columns:
        return b"{}\n" * size
    for column in {type(column): column for column in columns.values()}.values():
        if lines := column.encode_all(columns, size):
            return lines
    cells = [column.cells for column in columns.values()]
    if record := record_type(tuple(columns)):
        return encode_lines(list(map(record, *cells)))
    return encode_lines([dict(zip(columns, row)) for row in zip(*cells)])
