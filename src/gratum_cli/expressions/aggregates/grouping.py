"""Numbers the groups of a stream, and hands each row's values to the aggregates."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, count
from typing import Any

from gratum_cli.engine import BATCH_ROWS, Batch, Column, Context, Rejections, Selection, Table, row_keys
from gratum_cli.expressions.aggregates.aggregate import Aggregate
from gratum_cli.expressions.aggregates.functions import exact_at, first_indexes


class Grouping:
    """`keys` has, for each field, its value in the first row of each group."""

    def __init__(self, fields: Sequence[str], aggregates: Mapping[str, Aggregate]) -> None:
        self.keys: dict[str, list[Any]] = {field: [] for field in fields}
        self._aggregates = aggregates
        self._numbers: defaultdict[Any, int] = defaultdict(count().__next__)
        expressions = [aggregate.expression for aggregate in aggregates.values() if aggregate.expression]
        self.needs = [*fields, *(field for expression in expressions for field in expression.needs)]
        self.touches = [field for expression in expressions for field in expression.touches]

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
            aggregate.function.reserve(self.unused + 1)
            aggregate.function.add(*(_without_blanks(groups, column) if column else (groups, Column([]))))

    def number(self, batch: Batch) -> list[int]:
        """The group of each row."""
        if not self.keys:
            return [0] * len(batch)
        field, *others = self.keys
        if not others and (coded := batch.named(field).coded):
            distinct, indexes = coded
            return list(map(self.number(Table({field: distinct})).__getitem__, indexes))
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

    def results(self, groups: Sequence[int]) -> dict[str, list[Any]]:
        return {name: aggregate.function.results(groups) for name, aggregate in self._aggregates.items()}

    def tables(self) -> Iterator[Table]:
        """A row for each group: its keys, then its results."""
        return (Table(self.keys_of(groups) | self.results(groups)) for groups in self.slices())

    def _evaluate(self, batch: Batch) -> tuple[list[Column | None], Rejections]:
        columns = []
        faults: Rejections = {}
        for aggregate in self._aggregates.values():
            column, own = aggregate.evaluate(batch)
            columns.append(column)
            faults = own | faults
        return columns, dict(sorted(faults.items()))


def _without_blanks(groups: list[int], column: Column) -> tuple[list[int], Column]:
    if not column.has_blanks:
        return groups, column
    filled = bytes([value is not None and value != "" for value in column.values])
    return list(compress(groups, filled)), column.select(Selection(mask=filled))
