"""The column types of MySQL and MariaDB: from a result's description, and into a table's definition."""

import re
from typing import Any

from pymysql.constants import FIELD_TYPE, FLAG

from gratum_cli.databases.dialects.mysql_types import MAX_DIGITS, MAX_PLACES
from gratum_cli.databases.sql_types import SECOND_PLACES, of_sql, second_places
from gratum_cli.values.column_types import ColumnType
from gratum_cli.values.data_types import BOOLEAN, DATE, DOUBLE, JSON, TEXT, DataType

_SYSTEM = "mysql"
_BINARY = 63  # a character set
_CHARACTER_BYTES = 4  # in the connection's utf8mb4
_LONGEST_VARCHAR = 255  # a few dozen longer ones would pass the limit on a row's size
_TIMESTAMP_YEARS = range(1971, 2038)
_TEXT = "LONGTEXT CHARACTER SET utf8mb4"
_INTEGERS = {8: "TINYINT", 16: "SMALLINT", 32: "INT", 64: "BIGINT"}
_BITS = {
    FIELD_TYPE.TINY: 8,
    FIELD_TYPE.SHORT: 16,
    FIELD_TYPE.INT24: 32,
    FIELD_TYPE.LONG: 32,
    FIELD_TYPE.LONGLONG: 64,
}
_PLAIN: dict[int, DataType | None] = {
    FIELD_TYPE.FLOAT: DataType("float", 32),
    FIELD_TYPE.DOUBLE: DOUBLE,
    FIELD_TYPE.DATE: DATE,
    FIELD_TYPE.JSON: JSON,
    FIELD_TYPE.YEAR: DataType("integer", 16, system=_SYSTEM, native="YEAR"),
    FIELD_TYPE.NULL: None,
}
_SPELT = {"boolean": "BOOLEAN", "date": "DATE", "bytes": "LONGBLOB", "uuid": "CHAR(36)"}


def type_of(field: Any) -> DataType | None:
    """From PyMySQL's description of a result's column."""
    code, is_unsigned, places = (
        field.type_code,
        bool(field.flags & FLAG.UNSIGNED),
        min(field.scale, SECOND_PLACES),
    )
    if code == FIELD_TYPE.TINY and field.length == 1:
        return BOOLEAN
    if code in _BITS:
        return DataType("unsigned" if is_unsigned else "integer", _BITS[code])
    if code in _PLAIN:
        return _PLAIN[code]
    match code:
        case FIELD_TYPE.NEWDECIMAL:  # its length counts the sign and the point
            return DataType("decimal", field.length - bool(field.scale) - (not is_unsigned), field.scale)
        case FIELD_TYPE.BIT:
            return DataType("unsigned", 64, system=_SYSTEM, native=f"BIT({field.length})")
        case FIELD_TYPE.TIME:
            return DataType("time", places=places)
        case FIELD_TYPE.DATETIME | FIELD_TYPE.TIMESTAMP:
            return DataType("timestamp" if code == FIELD_TYPE.DATETIME else "timestamptz", places=places)
    if field.charsetnr == _BINARY:
        return DataType("bytes")
    has_length = code in (FIELD_TYPE.VAR_STRING, FIELD_TYPE.STRING) and not field.flags & (
        FLAG.ENUM | FLAG.SET
    )
    return DataType("text", field.length // _CHARACTER_BYTES or None) if has_length else TEXT


def of_table(declared: str) -> DataType | None:
    """That of a table's column. Here a time has whole seconds unless it says otherwise."""
    if declared.startswith(("DATETIME", "TIMESTAMP")):
        places = int("".join(filter(str.isdigit, declared)) or 0)
        return DataType("timestamp" if declared.startswith("DATETIME") else "timestamptz", places=places)
    return of_sql(declared)


def spell(wanted: DataType, values: ColumnType, is_told: bool) -> str:
    if wanted.system == _SYSTEM:
        return str(wanted.native)
    size, numbers = wanted.size, values.precision
    match wanted.name:
        case "integer" | "unsigned":
            return _INTEGERS[size or 64] + " UNSIGNED" * (wanted.name == "unsigned")
        case "float" if size:
            return "FLOAT" if size == 32 else "DOUBLE"
        case "decimal" if size and size <= MAX_DIGITS and (wanted.places or 0) <= MAX_PLACES:
            return f"DECIMAL({size}, {wanted.places})"
        case "decimal" | "float":
            places = max(numbers.places, 0 if size else wanted.places or 0)
            if places <= MAX_PLACES and numbers.whole_digits + places <= MAX_DIGITS:
                return f"DECIMAL({MAX_DIGITS}, {places})"
            return "DOUBLE" if numbers.fits_double else _TEXT
        case "time":
            return f"TIME({second_places(wanted)})"
        case "timestamp":
            return f"DATETIME({second_places(wanted) if is_told or numbers.places else 0})"
        # It gives a time back with no offset, and lasts only to 2038.
        case "timestamptz" if is_told and all(year in _TIMESTAMP_YEARS for year in values.years):
            return f"TIMESTAMP({second_places(wanted)}) NULL"
        case "text" if size and size <= _LONGEST_VARCHAR:
            return f"VARCHAR({size}) CHARACTER SET utf8mb4"
        case "json" | "list" | "object":
            return "JSON"
    return _SPELT.get(wanted.name, _TEXT)


def retyped(definition: str, spelt: str) -> str:
    """A column's definition with another type. Its collation, default and so on stay."""
    rest = re.sub(r"^\w+(\([\d,]+\))?( unsigned)?( zerofill)?", "", definition)
    return spelt.partition(" CHARACTER SET")[0].removesuffix(" NULL") + rest
