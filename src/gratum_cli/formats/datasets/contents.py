"""What a data set holds now: its files, and the types of its partition fields."""

import re
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from gratum_cli.engine import Column, Context
from gratum_cli.engine.profiling import Profiler
from gratum_cli.errors import Failure
from gratum_cli.formats.datasets.folders import Partition, partition_of
from gratum_cli.locations import below, files_below, has_file, open_input
from gratum_cli.values import decode, encode, is_blank, is_plain_number, key, to_text
from gratum_cli.values.data_types import DataType, Types, of_values, parse_type

# A folder's name cannot tell 7 from "7", so this file does. Most other programs skip it, as it is hidden.
DESCRIPTION = ".gratum-partitions"
_TEXTS = ("text", "bytes")  # in which empty is not null
_VERSION = 1
_NUMBERS = ("integer", "unsigned", "decimal", "float")
_is_number = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?").fullmatch
_BOOLEANS = {"true": True, "false": False}
_TIMES = ("time", "timestamp", "timestamptz")
_IDLE_ZEROS = re.compile(r"(?<=:\d\d)(\.0+|(\.\d*?[1-9])0+)(?!\d)")


class File(NamedTuple):
    location: str
    folder: str  # within the data set
    name: str
    partition: Partition


class Contents:
    def __init__(self, location: str, ctx: Context) -> None:
        self.location, self._ctx = location, ctx
        self.files: list[File] = []
        for path, found in files_below(location).items():
            folder, _, name = path.rpartition("/")
            if not any(part.startswith("_") and "=" not in part for part in path.split("/")):  # as _SUCCESS
                self.files.append(File(found, folder, name, partition_of(folder)))

    @cached_property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(field for file in self.files for field in file.partition))

    @cached_property
    def types(self) -> Types:
        """As they were saved, or else as the folders suggest. A field that is always blank has none."""
        described = self._described() if self.fields else {}
        partitions = [file.partition for file in self.files]
        types = {field: described.get(field) or suggested(field, partitions) for field in self.fields}
        return {field: kind for field, kind in types.items() if kind}

    def _described(self) -> dict[str, DataType | None]:
        if not has_file(self.location, DESCRIPTION):
            return {}
        with open_input(location := below(self.location, DESCRIPTION), self._ctx) as stream:
            try:
                description = decode(stream.read())
                if description["version"] != _VERSION:
                    raise Failure(f"{location} is from a later version of gratum. Upgrade gratum.")
                return {field: parse_type(name) for field, name in description["types"].items()}
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise Failure(f"{location} is damaged. Remove it, and the folders tell the types.") from error


def describe(types: Types) -> bytes:
    return encode({"version": _VERSION, "types": {field: str(kind) for field, kind in types.items()}}) + b"\n"


def type_of(values: Iterable[Any]) -> DataType | None:
    profiler = Profiler(reads_text=True)
    profiler.see({"": Column([value for value in values if not is_blank(value)])})
    return of_values(profiler.types[""])


def suggested(field: str, partitions: Iterable[Partition]) -> DataType | None:
    """The type that the names of these folders suggest."""
    texts = {text for partition in partitions if (text := partition.get(field))}
    are_bare = texts <= _BOOLEANS.keys() or all(map(is_plain_number, texts))
    return type_of(map(decode, texts) if are_bare else texts)


def value_of(text: str | None, kind: DataType | None) -> Any:
    """What a folder's name stands for. Text that another program put among numbers stays text."""
    if not kind or kind.name in _TEXTS:
        return text
    if not text:
        return None
    if kind.name in _NUMBERS and _is_number(text):
        return decode(text)
    return _BOOLEANS.get(text, text) if kind.name == "boolean" else text


def text_of(value: Any, kind: DataType | None) -> str | None:
    """For a folder's name, a value that fits the type. Other programs know only the type's own spelling."""
    if value is None or (value == "" and kind and kind.name not in _TEXTS):
        return None
    text = to_text(value)
    if kind and kind.name == "boolean":
        return {"1": "true", "0": "false"}.get(text, text.lower())
    return text[:10] if kind and kind.name == "date" else text  # midnight fits a date


def identity_of(text: str | None, kind: DataType | None) -> Hashable:
    """The same for spellings of one partition, such as 1.5 and 1.50, or Z and +00:00."""
    if text and kind and kind.name in _TIMES:
        return _IDLE_ZEROS.sub(r"\2", text.replace(" ", "T").replace("Z", "+00:00"))
    return key(value_of(text.lower() if text and kind and kind.name == "uuid" else text, kind))
