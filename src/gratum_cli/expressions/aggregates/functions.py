"""The running results of aggregates. Groups are numbered from 0, in the order in which they came."""

import operator
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import localcontext
from itertools import compress, repeat
from typing import Any, ClassVar, Self

from gratum_cli.engine import Column, Selection, column_keys, ranks
from gratum_cli.values.decimals import UNLIMITED, settle, to_decimal
from gratum_cli.values.order import number_of, rank_key


class Function:
    """It can be pickled, so that another process may take a part of the rows."""

    takes_numbers: ClassVar[bool] = False

    def take(self, groups: Sequence[int], column: Column | None, known: int) -> None:
        """Take in rows, and skip their blanks. `known` groups have been seen. `count()` has no column."""
        if column and column.has_blanks:
            filled = bytes([value is not None and value != "" for value in column.values])
            groups, column = list(compress(groups, filled)), column.select(Selection(mask=filled))
        self.reserve(known + 1)
        self.add(groups, column or Column([]))

    def reserve(self, groups: int) -> None:
        """Make room for this many groups."""

    def add(self, groups: Sequence[int], column: Column) -> None:
        """Take in a value for each of these groups; none is blank."""
        raise NotImplementedError

    def merge(self, later: Self, groups: Sequence[int]) -> None:
        """As if its rows had been added here. `groups` has the number here of each of its groups."""
        raise NotImplementedError

    def results(self, groups: Sequence[int]) -> list[Any]:
        """The result of each as a cell, also of one that was given no value."""
        raise NotImplementedError


def exact_at(column: Column, indexes: Iterable[int]) -> list[Any]:
    """Values to hold for long: a cell would keep its whole line in memory."""
    return column.select(Selection(indexes=list(indexes))).exact


def first_indexes(groups: Sequence[int]) -> dict[int, int]:
    """Where each group is first found."""
    return dict(zip(reversed(groups), reversed(range(len(groups)))))


def exhaust(calls: Iterator[Any]) -> None:
    deque(calls, maxlen=0)


class Count(Function):
    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def add(self, groups: Sequence[int], column: Column) -> None:
        if isinstance(groups, memoryview):  # of a vector, so NumPy is loaded
            from gratum_cli.engine.batches.vectors.counting import counts_of

            self._counts.update(counts_of(groups))
        else:
            self._counts.update(groups)

    def merge(self, later: Self, groups: Sequence[int]) -> None:
        self._counts.update({groups[group]: count for group, count in later._counts.items()})

    def results(self, groups: Sequence[int]) -> list[Any]:
        return list(map(self._counts.get, groups, repeat(0)))


class _Choice(Function):
    """A result that is one of the values, spelt as it came."""

    def __init__(self) -> None:
        self._chosen: dict[int, Any] = {}

    def _choose(self, indexes: Mapping[int, int], column: Column) -> None:
        self._chosen.update(zip(indexes, exact_at(column, indexes.values())))

    def merge(self, later: Self, groups: Sequence[int]) -> None:
        self.add(list(map(groups.__getitem__, later._chosen)), Column(list(later._chosen.values())))

    def results(self, groups: Sequence[int]) -> list[Any]:
        return list(map(self._chosen.get, groups))


class First(_Choice):
    def add(self, groups: Sequence[int], column: Column) -> None:
        firsts = first_indexes(groups).items()
        self._choose({group: index for group, index in firsts if group not in self._chosen}, column)


class Last(_Choice):
    def add(self, groups: Sequence[int], column: Column) -> None:
        self._choose(dict(zip(groups, range(len(groups)))), column)


class Min(_Choice):
    _beats = staticmethod(operator.lt)

    def __init__(self) -> None:
        super().__init__()
        self._ranks: dict[int, Any] = {}

    def add(self, groups: Sequence[int], column: Column) -> None:
        best, beats, winners = self._ranks, self._beats, {}
        for index, (group, rank) in enumerate(zip(groups, ranks(column))):
            try:
                wins = group not in best or beats(rank, best[group])
            except TypeError:  # a number against text, say
                wins = beats(rank_key(rank), rank_key(best[group]))
            if wins:
                best[group], winners[group] = rank, index
        self._choose(winners, column)


class Max(Min):
    _beats = staticmethod(operator.gt)


class List(Function):
    def __init__(self) -> None:
        self._held: defaultdict[int, list[Any]] = defaultdict(list)

    def add(self, groups: Sequence[int], column: Column) -> None:
        self.hold(groups, column.exact)

    def hold(self, groups: Sequence[int], values: list[Any]) -> None:
        exhaust(map(list.append, map(self._held.__getitem__, groups), values))

    def merge(self, later: Self, groups: Sequence[int]) -> None:
        for group, values in later._held.items():
            self._held[groups[group]] += values

    def results(self, groups: Sequence[int]) -> list[Any]:
        return list(map(self._held.get, groups, repeat([])))


class Percentile(List):
    takes_numbers = True

    def __init__(self, percent: float = 50) -> None:
        super().__init__()
        self._share = UNLIMITED.scaleb(to_decimal(percent), -2)

    def add(self, groups: Sequence[int], column: Column) -> None:
        self.hold(groups, ranks(column))

    def results(self, groups: Sequence[int]) -> list[Any]:
        return [self._among(sorted(numbers)) if numbers else None for numbers in super().results(groups)]

    def _among(self, ranked: list[Any]) -> Any:
        if len(ranked) == 1:
            return number_of(ranked[0])
        with localcontext(UNLIMITED):
            index, beyond = divmod(self._share * (len(ranked) - 1), 1)
            below, *above = ranked[int(index) : int(index) + 2]
            if not beyond or below == above[0]:
                return number_of(below)
            low, high = to_decimal(number_of(below)), to_decimal(number_of(above[0]))
            return settle((low + (high - low) * beyond).normalize())


class Distinct(Function):
    def __init__(self) -> None:
        self._seen: defaultdict[int, set[Any]] = defaultdict(set)

    def add(self, groups: Sequence[int], column: Column) -> None:
        exhaust(map(set.add, map(self._seen.__getitem__, groups), column_keys(column)))

    def merge(self, later: Self, groups: Sequence[int]) -> None:
        for group, keys in later._seen.items():
            self._seen[groups[group]] |= keys

    def results(self, groups: Sequence[int]) -> list[Any]:
        return list(map(len, map(self._seen.get, groups, repeat(()))))
