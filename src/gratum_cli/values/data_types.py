"""A column's type as `--type` declares it or a source knows it. Each sink maps it to a type of its own."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from gratum_cli.errors import UsageError
from gratum_cli.values.column_types import ColumnType
from gratum_cli.values.json_values import show

Name = Literal[
    "boolean", "integer", "unsigned", "decimal", "float", "text", "bytes", "uuid", "date", "time",
    "timestamp", "timestamptz", "interval", "json", "list", "object",
]  # fmt: skip


class DataType(NamedTuple):
    name: Name
    size: int | None = None  # the bits of an integer or float, the digits of a decimal, the length of text
    places: int | None = None  # of a decimal, or of a second
    element: "DataType | None" = None  # of a list
    system: str = ""  # where it comes from, such as arrow or postgresql
    native: Any = None  # the type in that system's own terms, for a copy within it
    categories: tuple[Any, ...] = ()  # the values of an Arrow dictionary, in their order

    def __str__(self) -> str:
        match self.name:
            case "list" if self.element:
                return f"{self.element}[]"
            case "integer" | "unsigned" | "float":
                return {"integer": "int", "unsigned": "uint", "float": "float"}[
                    self.name
                ] + f"{self.size or 64}"
        sizes = ",".join(str(size) for size in (self.size, self.places) if size is not None)
        return f"{self.name}({sizes})" if sizes else self.name


Types = Mapping[str, DataType]

TEXT, JSON, DATE, BOOLEAN = DataType("text"), DataType("json"), DataType("date"), DataType("boolean")
BIGINT, DOUBLE = DataType("integer", 64), DataType("float", 64)
# What as-int, as-double and as-date make. The values say the rest: see `narrowed`.
WHOLE, FRACTION, MOMENT = (DataType(name, system="as") for name in ("integer", "float", "date"))
TYPE_NAMES = (
    "text, integer, decimal(18,2), double, boolean, date, time, timestamp, timestamptz, uuid, bytes, json"
)
_SPELLINGS: dict[str, DataType] = {
    **dict.fromkeys(["text", "string", "varchar"], TEXT),
    **dict.fromkeys(["integer", "int", "bigint"], BIGINT),
    **dict.fromkeys(["double", "double precision", "float", "float64"], DOUBLE),
    **dict.fromkeys(["real", "float32"], DataType("float", 32)),
    **dict.fromkeys(["decimal", "numeric"], DataType("decimal")),
    **dict.fromkeys(["boolean", "bool"], BOOLEAN),
    **dict.fromkeys(["bytes", "binary", "blob", "bytea"], DataType("bytes")),
    **dict.fromkeys(["timestamp", "datetime"], DataType("timestamp")),
    **{f"int{bits}": DataType("integer", bits) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": DataType("unsigned", bits) for bits in (8, 16, 32, 64)},
    "smallint": DataType("integer", 16),
    "timestamptz": DataType("timestamptz"),
    "time": DataType("time"),
    "uuid": DataType("uuid"),
    "date": DATE,
    "json": JSON,
    "jsonb": JSON._replace(system="postgresql", native="jsonb"),
}
_MOST_DIGITS = 76


def parse_type(text: str) -> DataType | None:
    spelt = " ".join(text.lower().split())
    if spelt.endswith("[]"):
        element = parse_type(spelt[:-2])
        return element and DataType("list", element=element)
    found = re.fullmatch(r"([a-z0-9 ]+?) ?(?:\( ?([0-9]{1,8}) ?(?:, ?([0-9]{1,2}) ?)?\))?", spelt)
    if not found or not (plain := _SPELLINGS.get(found[1])):
        return None
    if not found[2]:
        return plain
    first, second = int(found[2]), int(found[3] or 0)
    if plain.name == "decimal" and 0 < first <= _MOST_DIGITS and second <= first:
        return DataType("decimal", first, second)
    if plain.name == "text" and first and not found[3]:
        return DataType("text", first)
    if plain.name.startswith("time") and first <= 9 and not found[3]:
        return DataType(plain.name, places=first)
    return None


def parse_types(declarations: Iterable[str]) -> dict[str, DataType]:
    """The values of --type, each FIELD=TYPE."""
    types: dict[str, DataType] = {}
    for declaration in declarations:
        field, _, spelt = declaration.rpartition("=")
        if not field:
            raise UsageError(f"--type takes FIELD=TYPE, not {show(declaration)}.")
        if not (found := parse_type(spelt)):
            raise UsageError(f"{show(spelt)} is not a type. Use one of {TYPE_NAMES}, with [] for a list.")
        if types.setdefault(field, found) != found:
            raise UsageError(f"--type gives {field} two types.")
    return types


def agreed(parts: Iterable[Types]) -> dict[str, DataType]:
    """The types of rows from several places, less those on which they differ."""
    types: dict[str, DataType | None] = {}
    for part in parts:
        if not part:  # its rows may have any field, with any value
            return {}
        for field, found in part.items():
            types[field] = found if types.get(field, found) == found else None
    return {field: found for field, found in types.items() if found}


def narrowed(known: DataType | None, column: ColumnType) -> DataType | None:
    """The type that a step made, as far as the values leave it to that step to say."""
    if known == MOMENT and column.kinds == {"date", "timestamp"}:
        return DataType("timestamp", places=max(6, column.precision.places))
    if known == FRACTION and column.kind == "integer" and column.precision.fits_double:
        return known
    return None if known in (WHOLE, FRACTION, MOMENT) and column.kinds else known


def of_values(column: ColumnType) -> DataType | None:
    """The type that holds all of a column's values, or None if they are all null."""
    numbers = column.precision
    match column.kind:
        case "null":
            return None
        case "integer" if numbers.fits_int64:
            return BIGINT
        case "integer" | "decimal":
            return DataType("decimal")
        case "timestamp" | "timestamptz" as name:
            return DataType(name, places=max(6, numbers.places))
        case "list":
            items = column.element or ColumnType()
            is_plain = items.kind not in ("null", "mixed", "json", "list", "object")
            return DataType("list", element=of_values(items)) if is_plain else JSON
        case "boolean" | "date" as name:
            return DataType(name)
    return JSON if column.kinds <= {"list", "object", "json"} else TEXT
