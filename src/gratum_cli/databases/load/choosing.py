"""The type for a field's column: a new one, or a wider one where the column has become too narrow."""

import re
from collections.abc import Iterable

from gratum_cli.databases import adapters
from gratum_cli.databases.sql_types import SECOND_PLACES, second_places
from gratum_cli.engine import Column
from gratum_cli.values.column_types import NUMBER_KINDS, TIME_KINDS, ColumnType
from gratum_cli.values.data_types import BIGINT, JSON, TEXT, DataType, of_values

_is_endless = re.compile(rb'"(NaN|-?[Ii]nfinity)"').search
_SPELLINGS = {
    "uuid": r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "time": r"(([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,6}0*)?|24:00:00)",
    "interval": r"P[-\dYMDTH]*(\.\d{1,6})?S?",
}


def suits(known: DataType, values: ColumnType, columns: Iterable[Column], has_infinity: bool) -> bool:
    """Whether a known type holds every value. A source may be wrong, and rows may come from several."""
    if known.name in ("json", "object") or not values.kinds or (known.name == "text" and not known.size):
        return True
    if known.name == "list":
        items = (Column([i for v in column.exact if v for i in v]) for column in columns)
        inner, element = values.element or ColumnType(), known.element or TEXT
        if "json" in inner.kinds:  # lists of lists or of objects
            return element.name in ("list", "object", "json")
        return values.kind == "list" and suits(element, inner, items, has_infinity)
    if known.name == "decimal" and known.size:
        whole_digits = max(1, known.size - (known.places or 0))
        if values.precision.whole_digits > whole_digits:
            return False
    if _plainly_holds(known, values):
        return True
    try:
        return all(_holds(known, values, column, has_infinity) for column in columns)
    except adapters.UnstorableValue:
        return False


def _plainly_holds(known: DataType, values: ColumnType) -> bool:
    """Whether that is known without reading the rows again."""
    if known.name == "integer":
        return values.kinds == {"integer"} and values.precision.fits_int64 and known.size in (None, 64)
    if known.name == "decimal":
        return values.kinds <= NUMBER_KINDS and known.places is None
    return known.name == "date" and values.kinds == {"date"}


def _holds(known: DataType, values: ColumnType, column: Column, has_infinity: bool) -> bool:
    if known.name in _SPELLINGS:
        is_spelt = re.compile(_SPELLINGS[known.name]).fullmatch
        return column.kinds <= adapters.TEXTS and all(map(is_spelt, filter(None, column.values)))
    if known.name not in ("text", "bytes") and not has_infinity and _is_endless(column.json):
        return False
    if known.name in ("integer", "unsigned"):
        numbers = list(filter(None, adapters.Whole("").fit(column)))
        span = _span(known)
        return min(numbers, default=0) in span and max(numbers, default=0) in span
    adapter = _adapter(known)
    if known.name in TIME_KINDS and "text" in values.kinds:  # it may have ISO's shape, but be no real day
        return all(map(adapter.one, filter(None, column.values)))
    adapter.fit(column)
    return True


def _span(whole: DataType) -> range:
    bits = whole.size or 64
    return range(2**bits) if whole.name == "unsigned" else range(-(2 ** (bits - 1)), 2 ** (bits - 1))


def _adapter(known: DataType) -> adapters.Adapter:
    match known.name:
        case "boolean":
            return adapters.Boolean("")
        case "decimal":
            return adapters.Exact("", known.places)
        case "float":
            return adapters.Double("", single=known.size == 32)
        case "bytes":
            return adapters.Binary("")
        case "date":
            return adapters.Moment("")
        case "timestamp" | "timestamptz":
            zoned = known.name == "timestamptz"
            return adapters.Moment("", second_places(known), zoned, takes_offsets=zoned)
    return adapters.Text("", known.size)


def from_values(values: ColumnType) -> DataType | None:
    """Times that are finer than a database keeps stay text."""
    if values.element and values.kind == "list" and from_values(values.element) != of_values(values.element):
        return JSON
    is_too_fine = values.kind in TIME_KINDS and values.precision.places > SECOND_PLACES
    return TEXT if is_too_fine else of_values(values)


def wider(old: DataType, values: ColumnType) -> DataType | None:
    """For values that `old` cannot hold, a type of the same sort that holds them and all that it does."""
    numbers = values.precision
    if old.name in ("integer", "unsigned", "decimal") and values.kind in NUMBER_KINDS:
        if old.name != "decimal" and values.kind == "integer" and numbers.fits_int64 and old.size != 64:
            return BIGINT
        return DataType("decimal", places=max(old.places or 0, numbers.places))
    if old.name in TIME_KINDS and values.kinds <= TIME_KINDS and numbers.places <= SECOND_PLACES:
        if "timestamptz" in values.kinds and old.name != "timestamptz":  # the old rows' zone is not known
            return None
        return DataType("timestamptz" if old.name == "timestamptz" else "timestamp")
    if old.name == "list" and old.element:
        element = values.element and wider(old.element, values.element)
        return DataType("list", element=element) if element else JSON if values.kind != "text" else None
    return TEXT if old.name == "text" else None
