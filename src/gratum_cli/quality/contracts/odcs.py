"""A data contract in the Open Data Contract Standard, version 3: its tables, and where their data is."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from gratum_cli.errors import UsageError
from gratum_cli.formats import format_of, readable
from gratum_cli.locations import is_special, located
from gratum_cli.quality.contracts.constraints import HasColumns
from gratum_cli.quality.contracts.odcs_columns import Property
from gratum_cli.quality.contracts.odcs_model import Document, Element, Relationship, Texts
from gratum_cli.quality.contracts.odcs_quality import quality_entry
from gratum_cli.quality.contracts.translating import constraint, csv_options, misspelt, unchecked, unique
from gratum_cli.quality.fields import Field
from gratum_cli.quality.plan import Data, Dataset, Entry, Plan
from gratum_cli.quality.references import Target


@dataclass
class _Table:
    element: Element
    properties: list[Property]
    data: Data
    written: dict[str, Any]

    @property
    def fields(self) -> dict[str, Field]:
        return {each.element.name: each.field for each in self.properties}

    @property
    def options(self) -> list[str]:
        return csv_options([each.field for each in self.properties])

    def is_called(self, file: str) -> bool:
        name, names = os.path.basename(file).lower(), (self.element.name, self.element.stored_name)
        return any(f"{name}.".startswith(f"{own.lower()}.") for own in names)


def _misspelt(element: dict[str, Any]) -> Iterator[Entry]:
    yield from misspelt(element, Element, element.get("name", "items"))
    for inner in filter(None, [*element.get("properties", ()), element.get("items")]):
        yield from _misspelt(inner)


class Contract:
    def __init__(self, document: dict[str, Any], path: str) -> None:
        if not str(document.get("apiVersion")).startswith("v3."):
            raise UsageError(f"{path}, in apiVersion: gratum reads ODCS 3, as in apiVersion: v3.1.0.")
        self._document, self._path = msgspec.convert(document, Document), path
        old = self._document.api_version.startswith("v3.0")
        self._tables = [
            _Table(
                table,
                [Property(p, old) for p in table.properties if p.semantic_type != "measure"],
                Data(),
                written,
            )
            for table, written in zip(self._document.schema, document.get("schema", ()))
        ]
        if not any(table.properties or table.element.quality for table in self._tables):
            raise UsageError(f"{path}, in schema: it has no properties, so nothing would be checked.")

    def plan(self, given: Data) -> Plan:
        """One table's rules are for whatever data is given. Several tables are a suite."""
        first, *others = self._tables
        if not others and (given or not self._on_server(first)):
            first.data = given
            return Plan(list(self._entries(first)))
        for table in self._tables:
            files = tuple(filter(table.is_called, given.paths))
            table.data = Data(files) if files else self._on_server(table) or self._beside(table)
        for table in () if given.paths else self._tables:
            if not table.data:
                name = table.element.stored_name
                raise UsageError(
                    f"{self._path} does not tell where {name} is. Give a FILE named like it, such as "
                    f"{name}.csv, or add a server of the type local."
                )
        found = [table for table in self._tables if table.data]
        return Plan(
            datasets=[Dataset(each.element.name, each.data, list(self._entries(each))) for each in found]
        )

    def _on_server(self, table: _Table) -> Data:
        for server in self._document.servers:
            path = re.sub(r"\{(model|object|table)}", lambda _: table.element.stored_name, server.path)
            if server.type == "local" and path and "://" not in path:
                found = located(path, os.path.dirname(self._path))
                if os.path.isdir(found):
                    return self._beside(table, found)
                if len(self._tables) == 1 or path != server.path:
                    return Data(
                        (found,),
                        format=server.format if readable(server.format) and not format_of(path) else None,
                    )
                return Data(tuple(filter(table.is_called, sorted(glob.glob(found, recursive=True)))))
        return Data()

    def _beside(self, table: _Table, folder: str | None = None) -> Data:
        """The one file with its name."""
        folder = os.path.dirname(self._path) if folder is None else folder
        files = [
            os.path.join(folder, name) for name in os.listdir(folder or os.curdir) if table.is_called(name)
        ]
        files = [file for file in files if format_of(file) and not file.endswith((".yaml", ".yml", ".md"))]
        return Data(tuple(files) if len(files) == 1 else ())

    def _entries(self, table: _Table) -> Iterator[Entry]:
        element, fields = table.element, table.fields
        place = f"{self._path}, in {element.name}"
        yield Entry("csv", table.options)
        yield from _misspelt(table.written)
        yield constraint(HasColumns, [field.name for field in fields.values()])
        key = [each.field for each in table.properties if each.element.primary_key]
        for each in table.properties:
            yield from each.entries(place, is_whole_key=key == [each.field])
            yield from (quality_entry(check, each.field, fields, place) for check in each.element.quality)
            yield from (self._foreign(link, (each.field,), place) for link in each.element.relationships)
        yield from [unique(key)] * bool(key)
        yield from (quality_entry(check, None, fields, place) for check in element.quality)
        for link in element.relationships:
            owner, ours = self._resolved(link.source)
            if owner is not table:
                raise UsageError(
                    f"{place}, in relationships: from must name its own, as in {element.name}.id."
                )
            yield self._foreign(link, ours, place)

    def _foreign(self, link: Relationship, ours: tuple[Field, ...], place: str) -> Entry:
        names, (table, theirs) = [field.name for field in ours], self._resolved(link.to)
        if table is None:
            return unchecked(f"references {','.join(names)}", f"{link.to} is not in this contract")
        if not table.data or any(path == "-" or is_special(path) for path in table.data.paths):
            return unchecked(f"references {','.join(names)}", f"it has no FILE for {table.element.name}")
        data = table.data.with_options(table.options)
        target = Target(data, table.element.name, tuple(field.name for field in theirs), theirs)
        rule = {"fields": names, "target": target}
        return Entry("foreign-key", rule, typed=ours, place=f"{place}, in relationships")

    def _resolved(self, references: Texts) -> tuple[_Table | None, tuple[Field, ...]]:
        """The one table that has them all, as `orders.id` or by ids, as `schema/orders/properties/id`."""
        wanted = [references] if isinstance(references, str) else references
        for table in self._tables:
            own = table.element
            known: dict[str, Field] = {}
            for each in table.properties:
                path = f"schema/{own.id or own.name}/properties/{each.element.id or each.element.name}"
                known |= dict.fromkeys([f"{own.name}.{each.element.name}", path, f"/{path}"], each.field)
            if wanted and all(name in known for name in wanted):
                return table, tuple(known[name] for name in wanted)
        return None, ()
