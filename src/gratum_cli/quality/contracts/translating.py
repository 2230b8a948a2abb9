"""What the standards have in common: the constraints on one field, as entries."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from msgspec import Struct

from gratum_cli.errors import UsageError
from gratum_cli.quality.contracts.constraints import BOUNDS, among, bound, fits, length, multiple
from gratum_cli.quality.contracts.readers import value_of
from gratum_cli.quality.contracts.views import HasType
from gratum_cli.quality.fields import Field
from gratum_cli.quality.plan import Entry, as_text
from gratum_cli.quality.rules import Matches, Rule
from gratum_cli.values import NUMBERS, show, to_text

_NUMERIC = ("integer", "number", "year")
_ORDERED = (*_NUMERIC, "date", "datetime", "date or time", "time", "yearmonth")
_ALIKE = 0.85  # requierd is like required, but physicalType is not like physicalName
_SIZED = ("string", "any", "array", "object")


def constraint(rule: Callable[..., Rule], *arguments: Any, typed: Sequence[Field] = ()) -> Entry:
    return Entry("constraint", partial(rule, *arguments), typed=tuple(typed))


def unchecked(name: str, why: str) -> Entry:
    return Entry("unchecked", why, name)


def misspelt(written: Mapping[str, Any], model: type[Struct], owner: str) -> Iterator[Entry]:
    """The standards allow keys of one's own, so a misspelt constraint would pass in silence."""
    known = model.__struct_encode_fields__
    lacking = {name.casefold(): name for name in known if name not in written}
    for name in written:
        if name not in known and (near := get_close_matches(name.casefold(), lacking, 1, _ALIKE)):
            yield unchecked(f"{name} of {owner}", f"it knows no such key, but it knows {lacking[near[0]]}")


def unique(fields: Sequence[Field]) -> Entry:
    return Entry("unique", [field.name for field in fields], typed=tuple(fields))


def required(field: Field) -> Entry:
    return Entry("required", field.name, typed=(field,))


def csv_options(fields: Sequence[Field]) -> list[str]:
    """The contract says how each cell is spelt, so the reader must not guess."""
    texts = [field.name for field in fields if not field.is_plain_number]
    return ["--decimal-point", "--verbatim", *as_text(texts)]


def field_entries(field: Field, limits: Mapping[str, Any], place: str, whole: bool) -> Iterator[Entry]:
    """Its type, and then its constraints. `whole`: a pattern must match all of a value."""
    if field.type != "any":
        yield constraint(HasType, field)
    for kind, limit in limits.items():
        try:
            if limit is not None and (limit is not False or kind not in ("required", "unique")):
                yield _entry(field, kind, limit, whole)._replace(place=f"{place}, in {kind} of {field.name}")
        except (ValueError, ArithmeticError) as error:
            raise UsageError(
                f"{place}, in {kind} of {field.name}: {show(limit)} is no {kind} for the type {field.type}."
            ) from error


def _entry(field: Field, kind: str, limit: Any, whole: bool) -> Entry:
    name, on_field = field.name, partial(constraint, typed=[field])
    match kind, limit:
        case "required", True:
            return required(field)
        case "unique", True:
            return unique([field])
        case "enum" | "categories", list():
            return on_field(among, name, [_value(field, item) for item in limit], show(limit, 80))
        case "pattern", str() if field.type in ("string", "any"):
            return on_field(Matches, name, limit, whole)
        case "minLength" | "maxLength", int() if field.type in _SIZED:
            return on_field(length, name, kind, limit)
        case "multipleOf", _ if field.type in _NUMERIC and type(limit) in NUMBERS and limit > 0:
            return on_field(multiple, name, limit)
        case "jsonSchema", dict():
            return on_field(fits, name, limit)
        case _ if kind in BOUNDS and field.type in _ORDERED:
            numeric = field.type in _NUMERIC
            value = limit if numeric and type(limit) in NUMBERS else _value(field, limit)
            return on_field(bound, name, kind, value, numeric)
    return unchecked(f"{kind} of {name}", f"it has no {kind} of {show(limit)} for the type {field.type}")


def _value(field: Field, written: Any) -> Any:
    """A value in a contract is spelt as the field's cells are, or else in the standard's own way."""
    if field.type == "string" and written is not None:
        return to_text(written)
    try:
        return value_of(written, replace(field, missing=(), zoned=None))
    except ValueError:
        kind = "date or time" if field.type == "datetime" else field.type
        return value_of(written, Field(field.name, kind))
