"""The step of check, made from its rules as they are written."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from gratum_cli.engine import Scope, Step
from gratum_cli.errors import Failure, UsageError
from gratum_cli.expressions.conditions import among, matching
from gratum_cli.formats import is_delimited
from gratum_cli.quality.gate import Gate
from gratum_cli.quality.input_rules import Header, MaxRows, MinRows
from gratum_cli.quality.rules import Holds, References, Required, Rule, Typed, Unique, ValueRule
from gratum_cli.quality.rules_file import Entry, RulesFile
from gratum_cli.values import encode, parse_value, show, to_json_value

__all__ = ["Entry", "Gate", "build_rules", "strict_readers"]

ReadText = Callable[[str], str]
_MADE_OF_VALUE: dict[str, Callable[[Any], Rule]] = {
    "columns": Header,
    "min-rows": MinRows,
    "max-rows": MaxRows,
    "required": Required,
}


def build_rules(paths: Iterable[str], entries: Iterable[Entry], scope: Scope, read: ReadText) -> list[Rule]:
    """The rules of these files, and then those of the entries."""
    rules = []
    for path in dict.fromkeys(paths):
        file = RulesFile(path, read(path))
        for entry in file.entries():
            try:
                rules.append(_rule(entry, scope, os.path.dirname(path), read))
            except Failure as error:
                raise file.mistake(entry, str(error)) from error
    return rules + [_rule(entry, scope, "", read) for entry in entries]


def strict_readers(
    files: Sequence[str], encoding: str | None, rules: Sequence[Rule], scope: Scope
) -> dict[str, list[Step]]:
    """A source for each file, which repairs nothing in a CSV file."""
    csv = ["csv", "--strict", "--missing-ok", *([f"--encoding={encoding}"] if encoding else [])]
    if texts := [field for rule in rules for field in rule.texts]:
        csv.append("--text-fields=" + ",".join('"' + field.replace('"', '""') + '"' for field in texts))
    return {file: [scope.step(*(csv if is_delimited(file) else ["read"]), "--", file)] for file in files}


def _rule(entry: Entry, scope: Scope, folder: str, read: ReadText) -> Rule:
    """`folder` is where the files that it names are looked for."""
    value, field = entry.value, entry.field or ""
    match entry.key:
        case "unique":
            return Unique([value] if type(value) is str else value)
        case "type":
            return Typed(field, value)
        case "match":
            return ValueRule(f"match {field}", field, matching(f"_={value}").holds, f"does not match {value}")
        case "in":
            return _listed(field, value)
        case "references":
            file, _, theirs = value.rpartition(":")
            if not (file and theirs):
                raise UsageError(f"{show(value)} is not of the form FILE:FIELD.")
            return References(field, file if "://" in file else os.path.join(folder, file), theirs, scope)
        case "rule":
            return Holds(value, scope)
        case "schema":
            from gratum_cli.quality.schema import Schema

            return Schema(os.path.join(folder, value), read)
    return _MADE_OF_VALUE[entry.key](value)


def _listed(field: str, values: str | list[Any]) -> Rule:
    if isinstance(values, str):
        test, shown = among(f"{field}={values}"), values
        field = test.field
    else:
        try:
            values = to_json_value(values)
        except ValueError as error:
            raise UsageError("nan and inf are no values that a row can have.") from error
        # As on the command line, "12.50" also finds the number.
        typed = [parse_value(value) for value in values if type(value) is str]
        test, shown = among(f"_:={encode([*values, *typed]).decode()}"), show(values, 80)
    return ValueRule(f"in {field}", field, test.holds, f"is not among {shown}")
