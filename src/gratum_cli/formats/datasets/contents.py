"""What a data set holds now: its files, and the types of its partition fields."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from gratum_cli.engine import Column, Context
from gratum_cli.engine.profiling import Profiler
from gratum_cli.errors import Failure
from gratum_cli.formats.datasets.folders import Partition, partition_of
from gratum_cli.locations import below, files_below, has_file, open_input
from gratum_cli.values import decode, encode, is_plain_number
from gratum_cli.values.data_types import TEXT, DataType, Types, of_values, parse_type

# A folder's name cannot tell 7 from "7". Other programs skip this file, since it is hidden.
DESCRIPTION = ".gratum-partitions"
_VERSION = 1
_NUMBERS = ("integer", "unsigned", "decimal", "float")
_BOOLEANS = {"true": True, "false": False}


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
    def types(self) -> Types:
        """As they were saved, or else as the names of the folders suggest."""
        described, types = self._described() if self.files else {}, {}
        for field in dict.fromkeys(field for file in self.files for field in file.partition):
            texts = {text for file in self.files if (text := file.partition.get(field))}
            types[field] = described.get(field) or _suggested(texts)
        return types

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


def type_of(values: Iterable[Any]) -> DataType:
    profiler = Profiler(reads_text=True)
    profiler.see({"": Column(list(values))})
    return of_values(profiler.types[""]) or TEXT


def _suggested(texts: set[str]) -> DataType:
    if texts <= _BOOLEANS.keys() or all(map(is_plain_number, texts)):
        return type_of(map(decode, texts))
    return type_of(texts)


def value_of(text: str | None, kind: DataType) -> Any:
    """What a folder's name stands for. Text that another program put among numbers stays text."""
    if not text:
        return text if kind.name == "text" else None
    if kind.name in _NUMBERS and is_plain_number(text):
        return decode(text)
    return _BOOLEANS.get(text, text) if kind.name == "boolean" else text
