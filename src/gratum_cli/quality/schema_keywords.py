"""JSON Schema ignores unknown keywords, so a wrong or misspelt schema would pass any row."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from gratum_cli.values import show

# The keywords that test something, by what they hold.
_SCHEMAS_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies")
_SCHEMAS = """additionalItems additionalProperties allOf anyOf contains else if items not oneOf prefixItems
    propertyNames then unevaluatedItems unevaluatedProperties""".split()  # noqa: SIM905
_VALUES = """$dynamicRef $recursiveRef $ref const dependentRequired enum exclusiveMaximum exclusiveMinimum
    format maxContains maximum maxItems maxLength maxProperties minContains minimum minItems minLength
    minProperties multipleOf pattern required type uniqueItems""".split()  # noqa: SIM905
_TESTS = (*_SCHEMAS_BY_NAME, *_SCHEMAS, *_VALUES)
_DEFINITIONS = ("$defs", "definitions")


def check_keywords(schema: Any) -> None:
    """Raise ValueError if the schema tests nothing, or has a keyword that is nearly a test's."""
    for keyword in _keywords(schema):
        is_unknown = keyword not in _TESTS and not keyword.startswith("x-")
        if is_unknown and (near := get_close_matches(keyword, _TESTS, n=1, cutoff=0.85)):
            raise ValueError(f"{show(keyword)} is no keyword, so it tests nothing. Write {near[0]}")
    if schema is True or (isinstance(schema, dict) and schema.keys().isdisjoint(_TESTS)):
        raise ValueError("it has no keyword that tests a row, such as properties or required")


def _keywords(schema: Any) -> Iterator[str]:
    for part in schema if isinstance(schema, list) else [schema]:
        for keyword, value in part.items() if isinstance(part, dict) else ():
            yield keyword
            if keyword in _SCHEMAS:
                yield from _keywords(value)
            elif keyword in (*_SCHEMAS_BY_NAME, *_DEFINITIONS) and isinstance(value, dict):
                yield from _keywords(list(value.values()))
