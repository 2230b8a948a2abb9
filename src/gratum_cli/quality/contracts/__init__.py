"""Contracts in other standards, translated into gratum's own rules.

A contract is data: nothing in it becomes code. What has no rule here becomes an entry `unchecked`.
"""

import io
import os
from typing import Any

import msgspec

from gratum_cli.errors import Failure, UsageError
from gratum_cli.formats import FORMATS, load
from gratum_cli.quality.plan import Data, Entry, Plan, ReadText
from gratum_cli.values import decode


def contract_plan(path: str, text: str, given: Data, read: ReadText) -> Plan:
    """For a data package, one of its resources, an ODCS contract or a Table Schema."""
    document = parsed(path, text)
    keys = document if type(document) is dict else {}
    try:
        if keys.get("kind") == "DataContract" or "apiVersion" in keys:
            from gratum_cli.quality.contracts.odcs import Contract

            return Contract(document, path).plan(given)
        if not keys.keys().isdisjoint(["resources", "path"]):
            from gratum_cli.quality.contracts.package import package_plan

            package = document if "resources" in keys else {"resources": [document]}
            return package_plan(package, path, lambda file: parsed(file, read(file)))
    except msgspec.ValidationError as error:
        raise _mistake(path, error) from error
    if "fields" in keys:
        return Plan([Entry("schema", path)])
    raise UsageError(
        f"{path} is no data package, Table Schema or ODCS 3 contract. "
        "Write gratum's own rules in TOML, and give a JSON Schema to --schema."
    )


def schema_entries(entry: Entry, data: Data, read: ReadText) -> list[Entry]:
    """The rules of a Table Schema. The entry of a JSON Schema stays as it is."""
    path = os.path.join(entry.folder, entry.value)
    try:
        document = parsed(path, read(path))
    except Failure:
        if path.lower().endswith((".yaml", ".yml")):
            raise
        return [entry]  # whose rule says what is wrong
    if type(document) is not dict or "fields" not in document:
        return [entry]
    from gratum_cli.quality.contracts.table_schema import Table

    try:
        table = Table(document, data, "the same data", path)
    except msgspec.ValidationError as error:
        raise _mistake(path, error) from error
    return [own._replace(warns=entry.warns, tolerance=entry.tolerance) for own in table.entries({})]


def parsed(path: str, text: str) -> Any:
    try:
        if path.lower().endswith((".yaml", ".yml")):
            return load(FORMATS["yaml"].loader)(io.BytesIO(text.encode()), path)
        return decode(text.encode())
    except Failure as error:
        raise UsageError(str(error)) from error
    except ValueError as error:
        raise UsageError(f"{path} is not valid JSON: {error}.") from error


def _mistake(path: str, error: msgspec.ValidationError) -> UsageError:
    problem, _, key = str(error).replace("`", "").partition(" - at $.")
    return UsageError(f"{path}{key and f', in {key}'}: {problem[0].lower()}{problem[1:]}.")
