"""Numbers the groups of a stream, and hands each row's values to the aggregates."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from gratum_cli.engine import (
    BATCH_ROWS,
    Batch,
    Column,
    Context,
    Rejections,
    Selection,
    Table,
    row_keys,
)
from gratum_cli.expressions.aggregates.aggregate import Aggregate
from gratum_cli.expressions.aggregates.formula import Formula
from gratum_cli.expressions.aggregates.functions import Function, exact_at, first_indexes


class Part(NamedTuple):
    """What a grouping made of a range of rows. It can be pickled."""

    identities: list[Any]  # the key of each group
    keys: dict[str, list[Any]]
    functions: list[Function]


class Grouping:
    """`keys` has, for each field, its value in the first row of each group."""

    def __init__(self, fields: Sequence[str], formulas: Mapping[str, Formula] | None = None) -> None:
        self.keys: dict[str, list[Any]] = {field: [] for field in fields}
        self._formulas = formulas or {}
        self._aggregates = {
            name: Aggregate(call, formula.scope)
            for formula in self._formulas.values()
            for name, call in formula.calls.items()
        }
        self._numbers: defaultdict[Any, int] = defaultdict(count().__next__)
        aggregates = self._aggregates.values()
        self.needs = [*fields, *(field for aggregate in aggregates for field in aggregate.needs)]
        self.touches = [field for aggregate in aggregates for field in aggregate.touches]
        self.expressions = [aggregate.expression for aggregate in aggregates if aggregate.expression]

    def __len__(self) -> int:
        """With no fields there is always the one group."""
        return len(self._numbers) if self.keys else 1

    @property
    def unused(self) -> int:
        """A group that has no rows."""
        return len(self)

    def add(self, batch: Batch, ctx: Context) -> None:
        columns, faults = self._evaluate(batch)
        if faults:
            sound = Selection.without(faults, len(batch))
            columns = [column and column.select(sound) for column in columns]
            batch = ctx.reject(batch, faults)
        groups = self.number(batch)
        for aggregate, column in zip(self._aggregates.values(), columns):
            aggregate.function.take(groups, column, len(self))

    def release(self) -> Part:
        """All that it has taken in, after which it starts afresh."""
        part = Part(list(self._numbers), self.keys, [each.release() for each in self._aggregates.values()])
        self.keys, self._numbers = {field: [] for field in self.keys}, defaultdict(count().__next__)
        return part

    def merge(self, later: Part) -> None:
        """As if the rows of that part were added now."""
        known = len(self)
        groups = list(map(self._numbers.__getitem__, later.identities)) if self.keys else [0]
        for field, values in self.keys.items():
            values += [value for group, value in zip(groups, later.keys[field]) if group >= known]
        for aggregate, function in zip(self._aggregates.values(), later.functions):
            aggregate.function.reserve(len(self) + 1)
            aggregate.function.merge(function, groups)

    def number(self, batch: Batch) -> Sequence[int]:
        """The group of each row: in a list, or for keys in Arrow in the memoryview of a vector."""
        if not self.keys:
            return [0] * len(batch)
        if batch.in_arrow(self.keys):
            from gratum_cli.engine.batches.arrow.groups import by_distinct_rows

            if groups := by_distinct_rows({field: batch.named(field) for field in self.keys}, self._numbered):
                return groups
        return self._numbered(batch)

    def _numbered(self, batch: Batch) -> list[int]:
        known = len(self)
        groups = list(map(self._numbers.__getitem__, row_keys(batch, list(self.keys))))
        if new := range(known, len(self)):
            firsts = None if len(new) == len(batch) else list(map(first_indexes(groups).__getitem__, new))
            for field, values in self.keys.items():
                values += exact_at(batch.column(field), firsts) if firsts else batch.column(field).exact
        return groups

    def slices(self, size: int = BATCH_ROWS) -> Iterator[range]:
        """The groups, some at a time. With none there is one empty slice, to carry a header."""
        return (range(len(self))[start : start + size] for start in range(0, len(self) or 1, size))

    def keys_of(self, groups: range) -> dict[str, list[Any]]:
        return {field: values[groups.start : groups.stop] for field, values in self.keys.items()}

    def results(
        self, groups: Sequence[int], keys: Mapping[str, list[Any]]
    ) -> tuple[dict[str, Column], Rejections]:
        """What each formula gives for these groups, whose keys those are, and why it fails for some."""
        found = {name: aggregate.function.results(groups) for name, aggregate in self._aggregates.items()}
        results: dict[str, Column] = {}
        faults: Rejections = {}
        for name, formula in self._formulas.items():
            results[name], own = formula.evaluate(Table({**keys, **results}, groups), found)
            faults = own | faults
        return results, dict(sorted(faults.items()))

    def tables(self, ctx: Context) -> Iterator[Batch]:
        """A row for each group: its keys, then its results."""
        for groups in self.slices():
            results, faults = self.results(groups, keys := self.keys_of(groups))
            yield ctx.reject(Table({**keys, **results}, range(groups.start + 1, groups.stop + 1)), faults)

    def _evaluate(self, batch: Batch) -> tuple[list[Column | None], Rejections]:
        columns = []
        faults: Rejections = {}
        for aggregate in self._aggregates.values():
            column, own = aggregate.evaluate(batch)
            columns.append(column)
            faults = own | faults
        return columns, dict(sorted(faults.items()))
