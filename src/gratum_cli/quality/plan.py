"""What is to be checked, as plain data: whatever kind of file said it, and fit to send to a worker."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from gratum_cli.engine import Scope, Source, Step, batches_of
from gratum_cli.formats import is_delimited, readable
from gratum_cli.locations import files_below
from gratum_cli.quality.fields import Field
from gratum_cli.values import decode

ReadText = Callable[[str], str]


class Tolerance(Protocol):
    def allows(self, faults: int, rows: int) -> bool: ...


class Entry(NamedTuple):
    """One rule as it is written."""

    key: str
    value: Any
    field: str | None = None  # for the keys that are tables
    warns: bool = False
    tolerance: Tolerance | None = None
    typed: tuple[Field, ...] = ()  # how a contract reads the fields that the rule looks at
    folder: str = ""  # where the files that it names are looked for
    place: str = ""  # for a message about it


@dataclass(frozen=True)
class Data:
    """Where rows come from: files, a pipeline, or JSON in a contract. With none, from the step above."""

    paths: tuple[str, ...] = ()
    pipeline: str | None = None
    folder: str = ""  # that the pipeline's paths start from
    inline: bytes | None = None
    format: str | None = None  # if the names do not tell
    csv: tuple[str, ...] = ()  # options for that reader
    strict: bool = True

    def __bool__(self) -> bool:
        return bool(self.paths or self.pipeline or self.inline)

    def with_options(self, csv: Sequence[str]) -> "Data":
        return replace(self, csv=tuple(dict.fromkeys([*self.csv, *csv])))

    def covers(self, other: "Data") -> bool:
        """Whether these are the other's rows, read with all of its options."""
        return set(other.csv) <= set(self.csv) and replace(other, csv=self.csv, strict=self.strict) == self

    def readers(self, scope: Scope) -> dict[str, list[Step]]:
        """The steps that read each part, by its name. A strict reader repairs nothing in a CSV file."""
        if self.pipeline:
            placed = replace(scope, folder=os.path.join(scope.folder, self.folder) if self.folder else "")
            return {self.pipeline: placed.pipeline(self.pipeline, source=True, sink=False)}
        if inline := self.inline:
            return {"its rows": [Source(lambda ctx: batches_of(decode(inline)))]}
        return {path: [scope.step(*self._command(path), "--", path)] for path in self.paths}

    def _command(self, path: str) -> list[str]:
        format = readable(self.format or "")
        if self.strict and (format.delimited if format else is_delimited(path) or _has_delimited_parts(path)):
            return ["csv", "--strict", "--missing-ok", *self.csv]
        return ["read", f"--format={self.format}"] if format else ["read"]


@dataclass
class Dataset:
    name: str
    data: Data
    entries: list[Entry] = field(default_factory=list)


@dataclass
class Plan:
    entries: list[Entry] = field(default_factory=list)  # for all data sets, or for the rows that are given
    datasets: list[Dataset] = field(default_factory=list)


def _has_delimited_parts(folder: str) -> bool:
    """Whether it is a partitioned data set of CSV files."""
    files = files_below(folder) if os.path.isdir(folder) else ()
    return any("=" in os.path.dirname(file) and is_delimited(file) for file in files)


def as_text(fields: Sequence[str]) -> list[str]:
    """The options that make the CSV reader leave these fields as they are."""
    quoted = ('"' + field.replace('"', '""') + '"' for field in fields)
    return [f"--text-fields={','.join(quoted)}"] * bool(fields)
