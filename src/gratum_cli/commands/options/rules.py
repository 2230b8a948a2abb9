"""The rules of check, from its options and from a rules file."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from gratum_cli.commands import Role
from gratum_cli.commands.options.text import read_text
from gratum_cli.engine import Scope
from gratum_cli.errors import Failure, UsageError
from gratum_cli.expressions.conditions import among, matching
from gratum_cli.quality.extent import Header, MaxRows, MinRows
from gratum_cli.quality.rules import Holds, References, Required, Rule, Typed, Unique, ValueRule
from gratum_cli.quality.rules_file import Entry, RulesFile
from gratum_cli.values import encode, parse_fields, parse_value, show, split_pair, to_json_value

Texts = list[str] | None


@dataclass
class Rules:
    rules_files: Annotated[
        Texts,
        Option("--file", "-f", metavar="FILE", help="Rules in TOML, as describe --checks writes them."),
        Role.INPUT,
    ] = None
    columns: Annotated[
        str | None, Option(metavar="FIELDS", help="The header is exactly this."), Role.FIELDS
    ] = None
    required: Annotated[Texts, Option(metavar="FIELDS", help="None of these is blank."), Role.FIELDS] = None
    unique: Annotated[Texts, Option(metavar="FIELDS", help="No two rows share this key."), Role.FIELDS] = None
    types: Annotated[
        Texts,
        Option("--type", metavar="FIELD=TYPE", help="It is an int, number, boolean, date (ISO) or text."),
    ] = None
    match: Annotated[Texts, Option(metavar="FIELD=REGEX", help="The regex is found in it."), Role.CODE] = None
    listed: Annotated[Texts, Option("--in", metavar="FIELD=A,B", help="It has one of these values.")] = None
    rule: Annotated[
        Texts, Option(metavar="EXPR", help="This holds for every row, blanks included."), Role.CODE
    ] = None
    references: Annotated[
        Texts,
        Option(metavar="FIELD=FILE:FIELD", help="Its value is in that field of another file."),
        Role.NAMED_INPUT,
    ] = None
    schema: Annotated[Texts, Option(metavar="FILE", help="Every row fits this JSON Schema."), Role.INPUT] = (
        None
    )
    min_rows: Annotated[int | None, Option(metavar="N", min=0, help="There are at least N rows.")] = None
    max_rows: Annotated[int | None, Option(metavar="N", min=0, help="There are at most N rows.")] = None

    def build(self, scope: Scope) -> list[Rule]:
        rules = []
        for path in dict.fromkeys(self.rules_files or ()):
            file = RulesFile(path, read_text(path))
            for entry in file.entries():
                try:
                    rules.append(_rule(entry, scope, os.path.dirname(path)))
                except Failure as error:
                    raise file.mistake(entry, str(error)) from error
        return rules + [_rule(entry, scope, "") for entry in self._entries()]

    def _entries(self) -> Iterator[Entry]:
        header = None if self.columns is None else parse_fields(self.columns)
        whole = {"columns": header, "min-rows": self.min_rows, "max-rows": self.max_rows}
        yield from (Entry(key, value) for key, value in whole.items() if value is not None)
        yield from (Entry("required", field) for text in self.required or () for field in parse_fields(text))
        yield from (Entry("unique", parse_fields(text)) for text in self.unique or ())
        for key, texts, form in (
            ("type", self.types, "FIELD=TYPE"),
            ("match", self.match, "FIELD=REGEX"),
            ("in", self.listed, "FIELD=A,B"),
            ("references", self.references, "FIELD=FILE:FIELD"),
        ):
            for field, value in (split_pair(text, form) for text in texts or ()):
                yield Entry(key, value, field)
        yield from (Entry("rule", code) for code in self.rule or ())
        yield from (Entry("schema", file) for file in self.schema or ())


def _rule(entry: Entry, scope: Scope, folder: str) -> Rule:
    """`folder` is where the files that it names are looked for."""
    value, field = entry.value, entry.field or ""
    match entry.key:
        case "columns":
            return Header(value)
        case "min-rows":
            return MinRows(value)
        case "max-rows":
            return MaxRows(value)
        case "required":
            return Required(value)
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
    from gratum_cli.quality.schema import Schema

    return Schema(os.path.join(folder, value), read_text)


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
