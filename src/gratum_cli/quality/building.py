"""Rules, made from their entries."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gratum_cli.engine import Scope
from gratum_cli.errors import Failure, UsageError
from gratum_cli.quality.baseline import Baseline
from gratum_cli.quality.input_rules import Header, MaxRows, MinRows
from gratum_cli.quality.patterned import patterned_rule
from gratum_cli.quality.plan import Data, Dataset, Entry, ReadText, as_text
from gratum_cli.quality.references import Keys, References, parse_reference
from gratum_cli.quality.rules import Holds, Listed, Matches, Required, Rule, Typed, Unique

_MADE_OF_VALUE: dict[str, Callable[[Any], Rule]] = {
    "columns": Header,
    "min-rows": MinRows,
    "max-rows": MaxRows,
    "required": Required,
    "unique": lambda key: Unique([key] if type(key) is str else key),
    "constraint": lambda make: make(),  # of a contract
}
_MADE_OF_FIELD: dict[str, Callable[[str, Any], Rule]] = {"type": Typed, "match": Matches, "in": Listed}


@dataclass
class Builder:
    """What the rules of all data sets share."""

    scope: Scope
    read: ReadText
    baseline: Baseline
    waives: bool  # a constraint that cannot be checked is skipped
    named: Mapping[str, Data] = field(default_factory=dict)  # the data sets, which a reference may name
    keys: Keys = field(default_factory=Keys)

    def build(self, dataset: Dataset) -> tuple[Data, dict[Rule, Entry]]:
        """Its data, with the options that its rules ask of the reader, and the rules."""
        rules, data = {}, dataset.data
        for entry in dataset.entries:
            try:
                if entry.key == "from":  # only to refuse a wrong reader now
                    entry.value.readers(self.scope)
                elif entry.key == "csv":
                    data = data.with_options(entry.value)
                else:
                    rules[self._rule(entry, dataset.name)] = entry
            except Failure as error:
                if not entry.place:
                    raise
                raise UsageError(f"{entry.place}: {error}") from error
        return data.with_options(as_text([field for rule in rules for field in rule.texts])), rules

    def _rule(self, entry: Entry, dataset: str) -> Rule:
        value, field = entry.value, entry.field or ""
        if not entry.typed and (rule := patterned_rule(entry.key, value)):
            return rule
        match entry.key:
            case "references":
                ours, target = parse_reference(field, value, entry.folder, self.named, self.scope)
                return References(ours, target, self.keys)
            case "foreign-key":  # of a contract
                return References(keys=self.keys, **value)
            case "rule":
                return Holds(value, self.scope)
            case "assert":
                from gratum_cli.quality.assertions import Asserts

                return Asserts(value, self.scope, self.baseline.values(dataset))
            case "schema":
                from gratum_cli.quality.schema import Schema

                return Schema(os.path.join(entry.folder, value), self.read)
            case "unchecked":
                from gratum_cli.quality.contracts.constraints import Unchecked

                return Unchecked(field, value, self.waives)
            case key if key in _MADE_OF_FIELD:
                return _MADE_OF_FIELD[key](field, value)
        return _MADE_OF_VALUE[entry.key](value)
