"""Foreign keys, and the keys that they refer to, which are read once for all rules."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gratum_cli.engine import (
    INVALID_FORMAT,
    Batch,
    Context,
    Rejection,
    Rejections,
    Scope,
    Step,
    requiring,
    row_keys,
)
from gratum_cli.errors import UsageError
from gratum_cli.formats import format_of
from gratum_cli.locations import located
from gratum_cli.quality.fields import Field
from gratum_cli.quality.plan import Data
from gratum_cli.quality.rules import Finding, Rule, where_not
from gratum_cli.values import parse_fields, show


class Target(NamedTuple):
    """The key of some rows."""

    data: Data
    label: str
    fields: tuple[str, ...]
    typed: tuple[Field, ...] = ()  # if a contract says how to read them


class Keys:
    def __init__(self) -> None:
        self._wanted: dict[Data, dict[Target, set[Any]]] = {}
        self.errors: dict[Data, str] = {}  # why some could not be read

    def of(self, target: Target) -> set[Any]:
        """A set that `read` or `add` fills."""
        return self._wanted.setdefault(target.data, {}).setdefault(target._replace(label=""), set())

    @property
    def sources(self) -> list[Data]:
        return list(self._wanted)

    def read(self, source: Data, readers: Mapping[str, list[Step]], ctx: Context) -> None:
        for name, steps in readers.items():
            for batch in ctx.run([*steps, requiring(self.fields(source), name)]):
                self.add(source, batch)

    def fields(self, source: Data) -> list[str]:
        return [field for target in self._wanted[source] for field in target.fields]

    def add(self, source: Data, batch: Batch) -> None:
        for target, keys in self._wanted[source].items():
            view = batch
            if target.typed:
                from gratum_cli.quality.contracts.views import typed_view

                view = typed_view(batch, target.typed)
            keys.update(row_keys(view, target.fields))


class References(Rule):
    """As in SQL, it skips a key with a blank part. With `partial`, only one whose parts are all blank."""

    def __init__(self, fields: Sequence[str], target: Target, keys: Keys, partial: bool = False) -> None:
        if len(fields) != len(target.fields):
            raise UsageError("name as many fields on both sides, as in c,r=regions.csv:c,r.")
        self._key, theirs = ",".join(fields), ",".join(target.fields)
        self._complaint = f"is no {theirs} in {target.label}"
        name = f"references {self._key}={target.label}:{theirs}"
        super().__init__(name, f"{self._key} {self._complaint}", fields)
        self.source, self._partial = target.data, partial
        self._keys, self._errors = keys.of(target), keys.errors

    def judge(self, batch: Batch) -> Rejections:
        if self.source in self._errors:
            return {}
        keys = row_keys(batch, self.needs, blank_matches=self._partial)
        blanks = (None, (None,) * len(self.needs))
        columns = [batch.column(field) for field in self.needs]
        return {
            index: Rejection(
                INVALID_FORMAT,
                f"{self._key} is {','.join(show(column.cells[index]) for column in columns)}, "
                f"which {self._complaint}",
            )
            for index in where_not(bytes(map(self._keys.__contains__, keys)))
            if keys[index] not in blanks
        }

    def judge_input(self, rows: int, ended: bool) -> list[Finding]:
        if not (ended and (error := self._errors.get(self.source))):
            return []
        self.masked_reason = None
        return [Finding(f"the keys cannot be read: {error.rstrip('.')}")]


def parse_reference(
    ours: str, text: str, folder: str, named: Mapping[str, Data], scope: Scope
) -> tuple[list[str], Target]:
    """FIELDS=SOURCE:FIELDS, where the source is a data set's name, a file or a pipeline."""
    source, _, theirs = text.rpartition(":")
    if not (source and theirs):
        raise UsageError(f"{show(text)} is not of the form FILE:FIELD.")
    sides = [parse_fields(side) if "," in side else [side] for side in (ours, theirs)]
    if len(sides[0]) != len(sides[1]) and ", " in ours + " " * ("," not in ours) + theirs:
        sides = [[ours], [theirs]]  # one name with a comma, such as "Name, first"
    path, label = located(source, folder), source
    if source in named and named[source].paths != (path,):
        data = named[source]
    elif _is_pipeline(source, path, folder, scope):
        data = Data(pipeline=source, folder=folder)
    else:
        data, label = Data((path,), strict=False), source if "://" in source else os.path.join(folder, source)
    return sides[0], Target(data, label, tuple(sides[1]))


def _is_pipeline(source: str, path: str, folder: str, scope: Scope) -> bool:
    if not re.match(r"[a-z-]+\s", source) or os.path.exists(path):
        return False
    try:
        Data(pipeline=source, folder=folder).readers(scope)
    except UsageError as error:
        if error.command in (None, "") and "|" not in source and format_of(source):
            return False  # no command has that name, so it is a file with a space in its own
        raise
    return True
