"""A Frictionless Table Schema, of version 1 or 2."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import msgspec

from gratum_cli.errors import UsageError
from gratum_cli.locations import is_special
from gratum_cli.quality.contracts.constraints import NoBlankRows
from gratum_cli.quality.contracts.readers import READERS, STRING_FORMATS
from gratum_cli.quality.contracts.translating import (
    constraint,
    csv_options,
    field_entries,
    misspelt,
    required,
    unchecked,
    unique,
)
from gratum_cli.quality.fields import Field
from gratum_cli.quality.input_rules import Header
from gratum_cli.quality.plan import Data, Entry
from gratum_cli.quality.references import Target
from gratum_cli.values import show

Names = str | list[str]
# Whether the columns are in order, whether there may be others, and whether there may be fewer.
_MATCHES = {
    "exact": (True, False, False),
    "equal": (False, False, False),
    "subset": (False, True, False),
    "superset": (False, False, True),
    "partial": (False, True, True),
}
_FORMATS = {"string": (*STRING_FORMATS, "binary"), "geopoint": ("array", "object")}


class _Labelled(msgspec.Struct):
    value: Any


class _Field(msgspec.Struct, rename="camel"):
    name: str
    type: str = "any"
    format: str = "default"
    constraints: dict[str, Any] = {}
    categories: list[str | int | _Labelled] | None = None
    missing_values: list[str | _Labelled] | None = None
    true_values: tuple[str, ...] = Field.trues
    false_values: tuple[str, ...] = Field.falses
    decimal_char: str = "."
    group_char: str = ""
    bare_number: bool = True
    required: bool = False
    array_item: Any = None


class _Reference(msgspec.Struct):
    fields: Names
    resource: str = ""
    package: str = ""


class _ForeignKey(msgspec.Struct):
    fields: Names
    reference: _Reference


class _Schema(msgspec.Struct, rename="camel"):
    fields: list[_Field]
    fields_match: Literal["exact", "equal", "subset", "superset", "partial"] = "exact"
    missing_values: list[str | _Labelled] = msgspec.field(default_factory=lambda: [""])
    primary_key: Names = msgspec.field(default_factory=list)
    unique_keys: list[list[str]] = []
    foreign_keys: list[_ForeignKey] = []


class Table:
    """A schema, and the data that it describes."""

    def __init__(self, document: Any, data: Data, name: str, place: str) -> None:
        self._schema, self._name, self._place = msgspec.convert(document, _Schema), name, place
        self._document = document
        self._fields = {field.name: self._typed(field) for field in self._schema.fields}
        if len(self._fields) < len(self._schema.fields) or not self._fields:
            raise UsageError(f"{place}, in fields: list each column once.")
        # The standard knows no title lines, skips no empty row and guards no formula.
        skip = [] if any(option.startswith("--skip") for option in data.csv) else ["--skip=0"]
        self._options = [*skip, "--keep-empty", "--exact", *csv_options(list(self._fields.values()))]
        self._data = data.with_options(self._options)

    @property
    def names(self) -> list[str]:
        return list(self._fields)

    def _typed(self, field: _Field) -> Field:
        missing = self._schema.missing_values if field.missing_values is None else field.missing_values
        known = _is_known(field)
        return Field(
            field.name,
            field.type if known else "any",
            field.format.removeprefix("fmt:") if known and field.format != "default" else "",
            tuple(_unlabelled(missing)),
            field.true_values,
            field.false_values,
            field.decimal_char,
            field.group_char,
            field.bare_number,
        )

    def entries(self, others: Mapping[str, "Table"]) -> Iterator[Entry]:
        """`others` are the tables of its package."""
        schema = self._schema
        yield Entry("csv", self._options)
        yield from misspelt(self._document, _Schema, "the schema")
        for described in self._document["fields"]:
            yield from misspelt(described, _Field, described["name"])
        yield constraint(Header, self.names, *_MATCHES[schema.fields_match])
        yield constraint(NoBlankRows, self.names, typed=list(self._fields.values()))
        key = self._named(schema.primary_key, "primaryKey")
        for written, field in zip(schema.fields, self._fields.values()):
            if not _is_known(written):
                yield unchecked(f"type {field.name}={written.type}", f"it does not know {_kind(written)}")
            limits = {"required": written.required, **written.constraints, "arrayItem": written.array_item}
            limits["categories"] = written.categories and _unlabelled(written.categories)
            if field in key:
                limits |= {"required": False, "unique": len(key) > 1 and limits.get("unique")}
            yield from field_entries(field, limits, self._place, whole=True)
        yield from map(required, key)
        keys = [key, *(self._named(names, "uniqueKeys") for names in schema.unique_keys)]
        yield from map(unique, filter(None, keys))
        yield from (self._foreign(foreign, others) for foreign in schema.foreign_keys)

    def _foreign(self, key: _ForeignKey, others: Mapping[str, "Table"]) -> Entry:
        ours, resource = self._named(key.fields, "foreignKeys"), key.reference.resource
        names = [field.name for field in ours]
        table = self if resource in ("", "self") and resource not in others else others.get(resource)
        if table is None or key.reference.package:
            why = f"the resource {show(resource)} is not at hand with a schema, as it is in a data package"
            return unchecked(f"references {','.join(names)}", why)
        if not table._data or any(path == "-" or is_special(path) for path in table._data.paths):
            return unchecked(f"references {','.join(names)}", "it cannot read a stream twice; give it a FILE")
        theirs = table._named(key.reference.fields, "foreignKeys")
        target = Target(table._data, table._name, tuple(field.name for field in theirs), theirs)
        rule = {"fields": names, "target": target, "partial": True}
        return Entry("foreign-key", rule, typed=ours, place=f"{self._place}, in foreignKeys")

    def _named(self, names: Names, key: str) -> tuple[Field, ...]:
        names = [names] if isinstance(names, str) else names
        if unknown := [name for name in names if name not in self._fields]:
            raise UsageError(
                f"{self._place}, in {key}: {show(unknown[0])} is not among the fields. Add it there."
            )
        return tuple(self._fields[name] for name in names)


def _is_known(field: _Field) -> bool:
    dated = field.type in ("date", "datetime", "time") and "%" in field.format
    return field.type in READERS and (dated or field.format in ("default", *_FORMATS.get(field.type, ())))


def _kind(field: _Field) -> str:
    return f"the format {show(field.format)}" if field.type in READERS else "that type"


def _unlabelled(values: Sequence[Any]) -> list[Any]:
    return [value.value if isinstance(value, _Labelled) else value for value in values]
