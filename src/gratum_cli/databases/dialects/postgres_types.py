"""PostgreSQL's column types, from the names that its catalogue gives them."""

import re
from dataclasses import dataclass
from typing import Any

from gratum_cli.databases import adapters
from gratum_cli.engine import Column
from gratum_cli.engine.profiling import spellings
from gratum_cli.values import to_text

MAX_NAME_BYTES = 63


def adapter_for(spelt: str, one_unit: str) -> adapters.Adapter:
    """`spelt` is what format_type gives, and `one_unit` is how the server writes 1 as money."""
    declared = spelt.upper()
    if spelt.endswith("[]"):
        return _Array(declared, adapter_for(spelt[:-2], one_unit))
    modifiers = re.search(r"\((.*)\)", spelt)
    sizes = [int(size) for size in re.findall(r"-?\d+", modifiers[1])] if modifiers else []
    places = sizes[0] if sizes else 6  # of a second
    match re.sub(r"\(.*\)", "", spelt):
        case "text" | "citext" | "character varying" | "character" | "bpchar":
            return adapters.Text(declared, *sizes)
        case "name":
            return _Short(declared, MAX_NAME_BYTES)
        case '"char"':
            return _Short(declared, 1)
        case "boolean":
            return adapters.Boolean(declared)
        case "smallint" | "integer" | "bigint":
            return _Integer(declared)
        case "real" | "double precision":
            return adapters.Double(declared, single=spelt == "real")
        case "numeric":
            return adapters.Exact(declared, *sizes[1:])
        case "money":
            return _Money(declared, one_unit)
        case "json" | "jsonb":
            return adapters.Json(declared)
        case "bytea":
            return _Bytea(declared)
        case "date":
            return adapters.Moment(declared)
        case "timestamp without time zone" | "timestamp with time zone" as name:
            return adapters.Moment(declared, places, zoned="without" not in name)
        case "time without time zone":
            return adapters.TimeOfDay(declared, places)
        case "time with time zone" | "interval" | "interval second" | "interval day to second":
            return _Seconds(declared, places)
    return adapters.Adapter(declared)


class _Integer(adapters.Whole):
    def all_at_once(self, column: Column) -> list[Any] | None:
        return spellings(column) if column.kinds <= adapters.WHOLE else None  # COPY takes text


class _Bytea(adapters.Binary):
    def one(self, value: Any) -> Any:
        return r"\x" + super().one(value).hex()


@dataclass
class _Short(adapters.Adapter):
    most_bytes: int
    keeps_empty_text = True

    def one(self, value: Any) -> str:
        if len((text := to_text(value)).encode()) > self.most_bytes:
            raise adapters.UnstorableValue("would cut short")
        return text


@dataclass
class _Seconds(adapters.Adapter):
    places: int

    def one(self, value: Any) -> str:
        text = to_text(value)
        for seconds in re.findall(r":\d+\.\d+|\.\d+(?=\s*s|$)", text, re.IGNORECASE):
            adapters.check_fraction(seconds, self.places)
        return text


class _Money(adapters.Adapter):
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
                raise adapters.UnstorableValue("would round")
            return value
        return adapters.Exact(self.declared, self._places).positional(value).replace(".", self._point)


@dataclass
class _Array(adapters.Adapter):
    element: adapters.Adapter

    def one(self, value: Any) -> str:
        return "{" + ",".join(map(self._item, value)) + "}" if type(value) is list else to_text(value)

    def _item(self, value: Any) -> str:
        if value is None:
            return "NULL"
        if type(value) is list:
            return self.one(value)
        return '"' + to_text(self.element.one(value)).replace("\\", "\\\\").replace('"', '\\"') + '"'
