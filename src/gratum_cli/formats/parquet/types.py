"""Arrow's types, from gratum's and back."""

from typing import Any

import pyarrow as pa
from pyarrow import types

from gratum_cli.values.column_types import TIME_KINDS, ColumnType
from gratum_cli.values.data_types import BOOLEAN, DATE, JSON, TEXT, DataType, of_values

ARROW = "arrow"
PLACES = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_NANOSECOND_YEARS = range(1678, 2262)


def of_schema(schema: pa.Schema) -> dict[str, DataType]:
    """Types that make the very same schema again."""
    return {field.name: of_arrow(field.type)._replace(system=ARROW, native=field) for field in schema}


def of_arrow(kind: Any) -> DataType:
    if types.is_dictionary(kind):
        return of_arrow(kind.value_type)
    if isinstance(kind, pa.BaseExtensionType):
        named = {"arrow.uuid": DataType("uuid"), "arrow.json": JSON}
        return named.get(kind.extension_name) or of_arrow(kind.storage_type)
    if types.is_integer(kind):
        return DataType("integer" if types.is_signed_integer(kind) else "unsigned", kind.bit_width)
    if types.is_floating(kind):
        return DataType("float", max(32, kind.bit_width))
    if types.is_decimal(kind):
        return DataType("decimal", kind.precision, kind.scale)
    if types.is_timestamp(kind):
        return DataType("timestamptz" if kind.tz else "timestamp", places=PLACES[kind.unit])
    if types.is_time(kind) or types.is_duration(kind):
        return DataType("time" if types.is_time(kind) else "interval", places=PLACES[kind.unit])
    if types.is_struct(kind) or types.is_map(kind):
        return DataType("object")
    if types.is_nested(kind):
        return DataType("list", element=of_arrow(kind.value_type))
    if "binary" in str(kind):
        return DataType("bytes")
    return DATE if types.is_date(kind) else BOOLEAN if types.is_boolean(kind) else TEXT


def to_arrow(wanted: DataType, values: ColumnType = ColumnType()) -> Any:  # noqa: B008
    """The values decide what the type leaves open, such as the places of a plain decimal."""
    if wanted.system == ARROW:
        return wanted.native.type
    places = 6 if wanted.places is None else wanted.places
    unit = "ms" if places <= 3 else "us" if places <= 6 else "ns"
    match wanted.name:
        case "integer" | "unsigned" | "float":
            prefix = {"integer": "int", "unsigned": "uint", "float": "float"}[wanted.name]
            return pa.type_for_alias(f"{prefix}{wanted.size or 64}")
        case "decimal":
            numbers = values.precision
            digits = wanted.size or (18 if numbers.digits <= 18 else 38 if numbers.digits <= 38 else 76)
            scale = min(digits, max(0, wanted.places or 0) if wanted.size else numbers.places)
            return pa.decimal128(digits, scale) if digits <= 38 else pa.decimal256(min(digits, 76), scale)
        case "timestamp" | "timestamptz":
            return pa.timestamp(unit, "UTC" if wanted.name == "timestamptz" else None)
        case "time":
            return pa.time32(unit) if unit == "ms" else pa.time64(unit)
        case "interval":
            return pa.duration(unit)
        case "list":
            return pa.list_(to_arrow(wanted.element or TEXT, values.element or ColumnType()))
        case "uuid":
            return pa.uuid()
        case "json" | "object":
            return pa.json_()
    return {"boolean": pa.bool_(), "date": pa.date32(), "bytes": pa.binary()}.get(wanted.name, pa.string())


def holding(column: ColumnType) -> Any:
    """The type that holds every value exactly. Text holds what nothing else does."""
    exact = _exactly(column)
    return pa.string() if exact is None else exact


def _exactly(column: ColumnType) -> Any:
    numbers = column.precision
    if column.has_empty_text and column.kind not in TIME_KINDS:
        return None
    match column.kind:
        case "integer" if numbers.fits_int64:
            return pa.int64()
        case "integer" | "decimal":
            is_money = numbers.has_last_zero and numbers.places > 1 and not numbers.places_vary  # 12.50
            if numbers.fits_double and not (is_money and numbers.digits <= 18):
                return pa.float64()
            return to_arrow(DataType("decimal"), column) if numbers.digits <= 38 else None
        case "timestamp" | "timestamptz" as name:
            if numbers.places > 6 and not all(year in _NANOSECOND_YEARS for year in column.years):
                return pa.string()
            return to_arrow(DataType(name, places=numbers.places or 6))
        case "list":
            element = _exactly(column.element or ColumnType())
            return None if element is None else pa.list_(element)
        case "object" if column.members:
            members = {name: _exactly(member) for name, member in column.members.items()}
            return pa.struct(members) if all(kind is not None for kind in members.values()) else None
        case "boolean" | "date" | "text" | "null":
            return to_arrow(of_values(column) or TEXT)
    return None
