"""PostgreSQL's column types, from the names that its catalogue gives them."""

import re
from dataclasses import dataclass
from typing import Any

from gratum_cli.databases import column_types as types
from gratum_cli.databases.load import precision as numbers
from gratum_cli.engine import Column
from gratum_cli.values import to_text

MAX_NAME_BYTES = 63


def column_type(spelt: str, one_unit: str) -> types.ColumnType:
    """`spelt` is what format_type gives, and `one_unit` is how the server writes 1 as money."""
    declared = spelt.upper()
    if spelt.endswith("[]"):
        return _Array(declared, column_type(spelt[:-2], one_unit))
    modifiers = re.search(r"\((.*)\)", spelt)
    sizes = [int(size) for size in re.findall(r"-?\d+", modifiers[1])] if modifiers else []
    places = sizes[0] if sizes else 6  # of a second
    match re.sub(r"\(.*\)", "", spelt):
        case "text" | "citext" | "character varying" | "character" | "bpchar":
            return types.Text(declared, *sizes)
        case "name":
            return _Short(declared, MAX_NAME_BYTES)
        case '"char"':
            return _Short(declared, 1)
        case "boolean":
            return types.Boolean(declared)
        case "smallint" | "integer" | "bigint":
            return _Integer(declared)
        case "real" | "double precision":
            return types.Double(declared, single=spelt == "real")
        case "numeric":
            return types.Exact(declared, *sizes[1:])
        case "money":
            return _Money(declared, one_unit)
        case "json" | "jsonb":
            return types.Json(declared)
        case "bytea":
            return _Bytea(declared)
        case "date":
            return types.Moment(declared)
        case "timestamp without time zone" | "timestamp with time zone" as name:
            return types.Moment(declared, places, zoned="without" not in name)
        case "time without time zone":
            return types.TimeOfDay(declared, places)
        case "time with time zone" | "interval" | "interval second" | "interval day to second":
            return _Seconds(declared, places)
    return types.ColumnType(declared)


class _Integer(types.Whole):
    def all_at_once(self, column: Column) -> list[Any] | None:
        return numbers.spellings(column) if column.kinds <= numbers.WHOLE else None  # COPY takes text


class _Bytea(types.Binary):
    def one(self, value: Any) -> Any:
        return r"\x" + super().one(value).hex()


@dataclass
class _Short(types.ColumnType):
    most_bytes: int
    keeps_empty_text = True

    def one(self, value: Any) -> str:
        if len((text := to_text(value)).encode()) > self.most_bytes:
            raise types.Unfit("would cut short")
        return text


@dataclass
class _Seconds(types.ColumnType):
    places: int

    def one(self, value: Any) -> str:
        text = to_text(value)
        for seconds in re.findall(r":\d+\.\d+|\.\d+(?=\s*s|$)", text, re.IGNORECASE):
            types.check_fraction(seconds, self.places)
        return text


class _Money(types.ColumnType):
    """The server's locale decides the places, the decimal sign and the currency."""

    def __init__(self, declared: str, one_unit: str) -> None:
        super().__init__(declared)
        before, after = one_unit.split("1")
        fraction = re.match(r"(\D)(0+)", after)
        self._point, self._places = (fraction[1], len(fraction[2])) if fraction else (".", 0)
        self._currency = (before + after[fraction.end() if fraction else 0 :]).strip()

    def one(self, value: Any) -> str:
        if type(value) is str and self._currency and self._currency in value:  # as `sql` gives it
            if re.search(rf"{re.escape(self._point)}\d{{{self._places}}}0*[1-9]", value):
                raise types.Unfit("would round")
            return value
        return types.Exact(self.declared, self._places).positional(value).replace(".", self._point)


@dataclass
class _Array(types.ColumnType):
    element: types.ColumnType

    def one(self, value: Any) -> str:
        return "{" + ",".join(map(self._item, value)) + "}" if type(value) is list else to_text(value)

    def _item(self, value: Any) -> str:
        if value is None:
            return "NULL"
        if type(value) is list:
            return self.one(value)
        return '"' + to_text(self.element.one(value)).replace("\\", "\\\\").replace('"', '\\"') + '"'
