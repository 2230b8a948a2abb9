"""A Frictionless data package: a data set for each resource."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from gratum_cli.errors import UsageError
from gratum_cli.formats import format_of, readable
from gratum_cli.quality.contracts.constraints import FileIs
from gratum_cli.quality.contracts.table_schema import Table
from gratum_cli.quality.contracts.translating import constraint, unchecked
from gratum_cli.quality.plan import Data, Dataset, Entry, Plan
from gratum_cli.values import encode, show

_OPTIONS = {"delimiter": "--delimiter", "quoteChar": "--quote", "escapeChar": "--escape",
            "commentChar": "--comment", "nullSequence": "--null"}  # fmt: skip
# The reader finds these out, or they are its own way already.
_FREE = ("$schema", "csvddfVersion", "lineTerminator", "header", "name", "title", "description", "type")
_USUAL = {"doubleQuote": True, "skipInitialSpace": False, "headerRows": [1], "headerJoin": " ",
          "headerCase": True, "caseSensitiveHeader": False, "commentRows": []}  # fmt: skip


class _Resource(msgspec.Struct):
    name: str = ""
    path: str | list[str] = msgspec.field(default_factory=list)
    data: Any = None
    schema: str | dict[str, Any] | None = None
    dialect: str | dict[str, Any] = msgspec.field(default_factory=dict)
    format: str = ""
    encoding: str = ""
    hash: str = ""
    bytes: int | None = None
    rows: int | None = None


class _Package(msgspec.Struct):
    resources: list[_Resource]


def package_plan(document: Any, path: str, load: Callable[[str], Any]) -> Plan:
    resources = [
        _Reading(resource, number, path, load)
        for number, resource in enumerate(msgspec.convert(document, _Package).resources, 1)
    ]
    if not resources:
        raise UsageError(f"{path} has no resources, so nothing would be checked.")
    tables = {each.dataset.name: each.table for each in resources if each.table}
    for each in resources:
        each.dataset.entries += each.table.entries(tables) if each.table else ()
    return Plan(datasets=[each.dataset for each in resources])


class _Reading:
    """How one resource is read."""

    def __init__(self, resource: _Resource, number: int, package: str, load: Callable[[str], Any]) -> None:
        self._resource, self._folder, self._load = resource, os.path.dirname(package), load
        name = resource.name or f"resource {number}"
        self._place = f"{package}, in {name}"
        self._entries: list[Entry] = []
        paths = [resource.path] if isinstance(resource.path, str) else resource.path
        self._paths = tuple(map(self._located, paths))
        schema = self._part(resource.schema, "schema")
        data = self._data(schema)
        self.table = None if schema is None or not data else self._table(schema, data, name)
        self.dataset = Dataset(name, data or Data(inline=b"[]"), [*self._entries, *self._facts(bool(data))])

    def _table(self, schema: Any, data: Data, name: str) -> Table:
        try:
            return Table(schema, data, name, self._place)
        except msgspec.ValidationError as error:
            raise msgspec.ValidationError(str(error).replace("at `$", f"at `$.{name}.schema")) from error

    def _located(self, path: str) -> str:
        """The standard lets no package reach out of its folder."""
        if re.match("https?://", path):
            return path
        if not path or os.path.isabs(path) or re.search(r"^~|:|(^|[/\\])\.\.([/\\]|$)", path):
            raise UsageError(
                f"{self._place}: {show(path)} must be a path inside the package, or a web address."
            )
        return os.path.join(self._folder or os.curdir * (path == "-"), path)

    def _part(self, part: Any, kind: str) -> Any:
        """A schema or dialect, which may be in a file of its own."""
        if not isinstance(part, str):
            return part
        if "://" not in part:
            return self._load(self._located(part))
        self._entries.append(unchecked(f"{kind} {part}", "it is on the web; save a copy in the package"))
        return None

    def _data(self, schema: Any) -> Data:
        """Nothing, if it is no table that gratum can read."""
        resource = self._resource
        if bool(self._paths) == (resource.data is not None):
            raise UsageError(f"{self._place}: give either path or data.")
        if not self._paths:
            return self._inline(resource.data, schema)
        format = readable(resource.format) if resource.format else format_of(self._paths[0])
        if format and format.reader and (schema is not None or format.delimited):
            options = self._options(schema, format.delimited)
            data = Data(self._paths, format=format.name, csv=tuple(options))
            self._entries += [Entry("from", data, place=self._place)] * bool(data.csv)
            return data
        if schema is not None:
            self._entries.append(unchecked("schema", "it cannot read this format"))
        return Data()

    def _inline(self, rows: Any, schema: Any) -> Data:
        if (
            type(rows) is list
            and rows
            and all(type(row) is list and len(row) == len(rows[0]) for row in rows)
        ):
            rows = [dict(zip(map(str, rows[0]), row)) for row in rows[1:]]
        if type(rows) is list and all(type(row) is dict for row in rows):
            return Data(inline=encode(rows))
        if schema is not None:
            self._entries.append(unchecked("schema", "the data is no list of rows of one shape"))
        return Data()

    def _options(self, schema: Any, delimited: bool) -> Iterator[str]:
        dialect = self._part(self._resource.dialect, "dialect") or {}
        if type(dialect) is not dict or type(dialect.get("csv", {})) is not dict:
            raise UsageError(f"{self._place}: write the dialect as an object.")
        dialect = {key: value for key, value in (dialect | dialect.get("csv", {})).items() if key != "csv"}
        if self._resource.encoding:
            yield f"--encoding={self._resource.encoding}"
        if dialect.get("header") is False and schema is None:
            yield "--no-header"
        elif dialect.get("header") is False:
            names = self._table(schema, Data(), self._resource.name).names
            yield "--columns=" + ",".join('"' + name.replace('"', '""') + '"' for name in names)
        usual = _USUAL | ({"doubleQuote": False} if "escapeChar" in dialect else {})
        for key, value in dialect.items():
            match key, value:
                case _ if key in _FREE or (key in usual and value in (usual[key], _USUAL[key])):
                    pass
                case _ if delimited and key in _OPTIONS:
                    yield f"{_OPTIONS[key]}={value}"
                case "headerRows", [int(row)] if delimited:
                    yield f"--skip={row - 1}"
                case _:
                    why = f"it cannot read with {key} as {show(value)}"
                    self._entries.append(unchecked(f"dialect {key}", why))

    def _facts(self, is_read: bool) -> Iterator[Entry]:
        """What the package says of the file as a whole."""
        resource = self._resource
        if resource.rows is not None and is_read:
            yield from (Entry("min-rows", resource.rows), Entry("max-rows", resource.rows))
        algorithm, _, digest = resource.hash.rpartition(":")
        algorithm = algorithm.lower() or "md5"
        local = [path for path in self._paths if "://" not in path]
        if not (digest or resource.bytes is not None):
            yield from (constraint(FileIs, path, None, "", "") for path in local if not is_read)
        elif len(self._paths) == len(local) == 1 and algorithm in hashlib.algorithms_guaranteed:
            yield constraint(FileIs, local[0], resource.bytes, algorithm, digest)
        else:
            yield unchecked("hash and bytes", "it measures only one local file, by a hash such as sha256")
