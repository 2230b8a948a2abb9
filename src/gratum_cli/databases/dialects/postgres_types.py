"""PostgreSQL's column types: from their names, and back."""

import re
from dataclasses import dataclass
from typing import Any

from gratum_cli.databases import adapters
from gratum_cli.databases.sql_types import of_sql, second_places
from gratum_cli.engine import Column
from gratum_cli.engine.profiling import spellings
from gratum_cli.values import to_text
from gratum_cli.values.data_types import TEXT, DataType

MAX_NAME_BYTES = 63
_SYSTEM = "postgresql"
# Types that are read as text, and that every server has.
_OWN = re.compile(
    r"(inet|cidr|macaddr8?|money|xml|timetz|(var)?bit|point|line|lseg|box|path|polygon|circle|tsvector|tsquery"
    r"|pg_lsn|\w+range)(\(\d+\))?(\[\])?"
)


def type_of(spelt: str) -> DataType:
    """That of a result's column. An enum, or the type of an extension, is text."""
    spelt = re.sub(r"^interval\(.*\)", "interval", spelt)
    if spelt in ("bit", "bit[]"):  # of any length here, but of one bit in a table
        spelt = f"var{spelt}"
    if (found := of_sql(spelt)) and not spelt.startswith("char"):
        is_whole = "(" not in spelt or (found.element or found)[1:3] != (None, None)
        return found._replace(system=_SYSTEM, native=spelt) if is_whole else found
    if _OWN.fullmatch(spelt):
        plain = DataType("list", element=TEXT) if spelt.endswith("[]") else TEXT
        return plain._replace(system=_SYSTEM, native=spelt)
    return TEXT


def spell(wanted: DataType) -> str:
    if wanted.system == _SYSTEM:
        return str(wanted.native).upper()
    size = wanted.size
    match wanted.name:
        case "integer" | "unsigned":
            bits = (size or 64) + (wanted.name == "unsigned")
            return (
                "SMALLINT"
                if bits <= 16
                else "INTEGER"
                if bits <= 32
                else "BIGINT"
                if bits <= 64
                else "NUMERIC(20)"
            )
        case "decimal" if size:
            return f"NUMERIC({size}, {wanted.places})"
        case "float" if size:
            return "REAL" if size == 32 else "DOUBLE PRECISION"
        case "decimal" | "float":
            return "NUMERIC"
        case "text" if size:
            return f"VARCHAR({size})"
        case "time" | "timestamp" | "timestamptz" if second_places(wanted) < 6:
            return f"{wanted.name.upper()}({wanted.places})"
        case "list" if wanted.element and wanted.element.name not in ("list", "object", "json"):
            return f"{spell(wanted.element)}[]"
        case "list" | "object":
            return "JSON"  # since JSONB reorders an object's fields
    return "BYTEA" if wanted.name == "bytes" else wanted.name.upper()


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
            return adapters.Moment(declared, places, zoned := "without" not in name, takes_offsets=zoned)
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
