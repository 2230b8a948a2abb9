"""The type of an ODCS property, and the constraints that come with it."""

import re
from collections.abc import Iterator
from typing import Any

from gratum_cli.quality.contracts.odcs_model import Element
from gratum_cli.quality.contracts.readers import READERS, STRING_FORMATS
from gratum_cli.quality.contracts.translating import field_entries, unchecked
from gratum_cli.quality.fields import Field
from gratum_cli.quality.plan import Entry

_TYPES = {"": "any", "timestamp": "datetime", "map": "object", "vector": "array"}
_TIMES = ("date", "datetime", "date or time", "time")
_STRING_FORMATS = {**{name: name for name in STRING_FORMATS}, "byte": "binary", "binary": "", "password": ""}
_JAVA = {
    "yyyy": "%Y", "uuuu": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "a": "%p", "EEE": "%a",
    "EEEE": "%A", "T": "T", **{"S" * n: "%f" for n in range(1, 7)},
    **{letter * n: "%z" for letter in "XxZ" for n in (1, 2, 3)},
}  # fmt: skip
_JSON_TYPES = {"date": "string", "timestamp": "string", "time": "string", "map": "object", "vector": "array"}
_JSON_FORMATS = {"date": "date", "timestamp": "date-time"}
_JSON_KEYWORDS = ("minLength", "maxLength", "pattern", "multipleOf", "minItems", "maxItems", "uniqueItems",
                  "minProperties", "maxProperties", "required")  # fmt: skip
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")


class Property:
    def __init__(self, element: Element, dates_have_times: bool) -> None:
        """Version 3.0 has no timestamp, so its dates may have times."""
        self.element, self._options = element, dict(element.logical_type_options)
        self._unchecked: list[Entry] = []
        kind = _TYPES.get(element.logical_type, element.logical_type)
        if kind not in READERS:
            self._cannot(f"type {element.stored_name}={kind}", "it does not know that type")
            kind = "any"
        kind = "date or time" if kind == "date" and dates_have_times else kind
        format, zoned = self._format(kind), self._options.pop("timezone", None)
        if format is None:
            self._cannot(f"format of {element.stored_name}", "it does not know that format")
        self.field = Field(element.stored_name, "any" if format is None else kind, format or "", zoned=zoned)

    def _cannot(self, name: str, why: str) -> None:
        self._unchecked.append(unchecked(name, why))

    def _format(self, kind: str) -> str | None:
        options = self._options
        format = str(options.pop("format", ""))
        if not format or (kind == "number" and format in ("f32", "f64")):
            return ""
        if kind == "integer" and (sized := re.fullmatch(r"([iu])(8|16|32|64|128)", format)):
            low = -(2 ** (int(sized[2]) - 1)) if sized[1] == "i" else 0
            self._options = {"minimum": low, "maximum": low + 2 ** int(sized[2]) - 1} | options
            return ""
        return (
            _strptime(format) if kind in _TIMES else _STRING_FORMATS.get(format) if kind == "string" else None
        )

    def entries(self, place: str, is_whole_key: bool) -> Iterator[Entry]:
        element, limits = self.element, dict(self._options)
        for bound in "Minimum", "Maximum":  # version 3.0 has them as flags
            if type(flag := limits.get(f"exclusive{bound}")) is bool:
                limits[f"exclusive{bound}"] = limits.pop(bound.lower(), None) if flag else None
        if limits.get("defaultTimezone") in ("UTC", "Etc/UTC") or limits.keys().isdisjoint(_BOUNDS):
            limits.pop("defaultTimezone", None)  # it bears only on bounds
        if self.field.type in ("object", "array"):
            limits = {"jsonSchema": self._json_schema(element, self.field.name)}
        limits |= {
            "required": element.required or element.primary_key,
            "unique": element.unique and not is_whole_key,
            "enum": element.choices,
        }
        yield from field_entries(self.field, limits, place, whole=False)
        yield from self._unchecked

    def _json_schema(self, element: Element, path: str) -> dict[str, Any]:
        """For what is inside an object or a list."""
        kind, options, nested = (
            element.logical_type,
            element.logical_type_options,
            element is not self.element,
        )
        schema: dict[str, Any] = {}
        if kind:
            schema["type"] = [_JSON_TYPES.get(kind, kind), *["null"] * (not element.required)]
        if format := _JSON_FORMATS.get(kind):
            schema["format"] = format
        for option, value in options.items():
            if (
                option in _JSON_KEYWORDS
                or (option in _BOUNDS and kind in ("integer", "number"))
                or (option == "format" and value in STRING_FORMATS)
            ):
                schema[option] = value
            elif option == "dimensions":
                schema |= {"minItems": value, "maxItems": value, "items": {"type": "number"}}
            else:
                self._cannot(f"{option} of {path}", "it has no such rule inside an object or a list")
        if nested and element.choices:
            schema["enum"] = [*element.choices, *[None] * (not element.required)]
        inner = {"unique": element.unique, "primaryKey": element.primary_key, "quality": element.quality,
                 "relationships": element.relationships} if nested else {}  # fmt: skip
        for key, value in (inner | {"map": element.map}).items():
            if value:
                self._cannot(f"{key} of {path}", "it has no such rule inside an object or a list")
        parts = {part.stored_name: part for part in element.properties}
        schema["properties"] = {
            name: self._json_schema(part, f"{path}.{name}") for name, part in parts.items()
        }
        needed = [*schema.get("required", ()), *(name for name, part in parts.items() if part.required)]
        schema["required"] = list(dict.fromkeys(needed))
        return schema | ({"items": self._json_schema(element.items, f"{path}[]")} if element.items else {})


def _strptime(pattern: str) -> str | None:
    """From a pattern of Java's DateTimeFormatter, if each of its letters has an equal."""
    parts = []
    for found in re.finditer(r"'([^']*)'|([A-Za-z])\2*|.", pattern):
        if found[2] and found[0] not in _JAVA:
            return None
        parts.append(_JAVA[found[0]] if found[2] else (found[1] or found[0]).replace("%", "%%"))
    return "".join(parts)
