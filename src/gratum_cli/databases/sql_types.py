"""Column types, from the names that PostgreSQL, MySQL and SQLite give them."""

import re

from gratum_cli.values.data_types import JSON, DataType, parse_type

SECOND_PLACES = 6  # no database keeps more
_BITS = {"tinyint": 8, "smallint": 16, "int2": 16, "mediumint": 32, "int": 32, "integer": 32, "int4": 32}
_BITS |= {"bigint": 64, "int8": 64}
_SYNONYMS = {
    "character varying": "text",
    "character": "text",
    "char": "text",
    "bpchar": "text",
    "nvarchar": "text",
    "mediumtext": "text",
    "longtext": "text",
    "float4": "real",
    "float8": "double",
    "timestamp without time zone": "timestamp",
    "timestamp with time zone": "timestamptz",
    "time without time zone": "time",
    "longblob": "bytes",
}


def second_places(moment: DataType) -> int:
    return SECOND_PLACES if moment.places is None else min(SECOND_PLACES, moment.places)


def of_sql(spelt: str) -> DataType | None:
    """None for a type that only its own database has."""
    spelt = " ".join(spelt.lower().split())
    if spelt.endswith("[]"):
        element = of_sql(spelt[:-2])
        return element and DataType("list", element=element)
    sizes = "".join(re.findall(r"\(.*\)", spelt))
    name = spelt.replace(sizes, "")
    if bits := _BITS.get(name.removesuffix(" unsigned")):
        return DataType("unsigned" if name.endswith(" unsigned") else "integer", bits)
    if name in ("json", "jsonb", "json text"):
        return JSON
    if name == "interval":
        return DataType("interval")
    name = _SYNONYMS.get(name, name)
    return parse_type(name + sizes) or parse_type(name)
