"""The rules of check, from its options and from a rules file, and its reports."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from typer import Option

from gratum_cli.commands import Role
from gratum_cli.quality.checking import Entry, Reporting
from gratum_cli.values import parse_fields, split_pair

Texts = list[str] | None


@dataclass
class Rules:
    rules_files: Annotated[
        Texts,
        Option(
            "--file",
            "-f",
            metavar="FILE",
            help="Rules or a suite in TOML, a data package, or an ODCS contract.",
        ),
        Role.INPUT,
    ] = None
    columns: Annotated[
        str | None, Option(metavar="FIELDS", help="The header is exactly this."), Role.NAMES
    ] = None
    required: Annotated[Texts, Option(metavar="FIELDS", help="None of these is blank."), Role.NAMES] = None
    unique: Annotated[Texts, Option(metavar="FIELDS", help="No two rows share this key."), Role.NAMES] = None
    types: Annotated[
        Texts,
        Option("--type", metavar="FIELD=TYPE", help="It is an int, number, boolean, date (ISO) or text."),
    ] = None
    match: Annotated[Texts, Option(metavar="FIELD=REGEX", help="The regex is found in it."), Role.CODE] = None
    listed: Annotated[Texts, Option("--in", metavar="FIELD=A,B", help="It has one of these values.")] = None
    rule: Annotated[
        Texts, Option(metavar="EXPR", help="This holds for every row, blanks included."), Role.CODE
    ] = None
    asserts: Annotated[
        Texts,
        Option("--assert", metavar="EXPR", help="This holds for the whole table, as mean(amount) > 0 may."),
        Role.CODE,
    ] = None
    references: Annotated[
        Texts,
        Option(metavar="KEY=SOURCE:KEY", help="These fields' values are in a file or a pipeline's rows."),
        Role.NAMED_INPUT,
    ] = None
    schema: Annotated[
        Texts, Option(metavar="FILE", help="Every row fits this JSON Schema or Table Schema."), Role.INPUT
    ] = None
    min_rows: Annotated[int | None, Option(metavar="N", min=0, help="There are at least N rows.")] = None
    max_rows: Annotated[int | None, Option(metavar="N", min=0, help="There are at most N rows.")] = None

    def entries(self) -> Iterator[Entry]:
        """The rules of all options but -f."""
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
        yield from (Entry("assert", code) for code in self.asserts or ())
        yield from (Entry("schema", file) for file in self.schema or ())


@dataclass
class Reports(Reporting):
    junit: Annotated[
        str | None, Option(metavar="FILE", help="Write the report as JUnit XML too."), Role.OUTPUT
    ] = None
    markdown: Annotated[
        str | None, Option(metavar="FILE", help="Write a summary for a pull request."), Role.OUTPUT
    ] = None
    report: Annotated[
        str | None, Option(metavar="FILE", help="Save a row for each rule, in any format."), Role.OUTPUT
    ] = None
    no_values: Annotated[bool, Option("--no-values", help="Keep the data out of all reports.")] = False
