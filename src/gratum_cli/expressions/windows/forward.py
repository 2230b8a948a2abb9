"""Functions that need later rows. Each takes in all batches, and then answers for them in that order."""

from bisect import bisect_left
from collections import defaultdict
from itertools import groupby
from typing import Any

from gratum_cli.engine import Column, ranks
from gratum_cli.engine.spool import Spool
from gratum_cli.expressions.aggregates.functions import Function, exhaust
from gratum_cli.expressions.windows.backward import Lag, from_texts, to_texts
from gratum_cli.values.order import one_class, rank_key


class Forward:
    takes_numbers = False
    rereads = False  # whether it needs the values again to give its results

    def add(self, groups: list[int], column: Column) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """No more rows will come."""

    def __call__(self, groups: list[int], column: Column) -> Column:
        raise NotImplementedError

    def close(self) -> None:
        pass


class OverGroup(Forward):
    """An aggregate, whose result every row of the group gets."""

    def __init__(self, function: Function, has_argument: bool) -> None:
        self._function, self._has_argument = function, has_argument
        self.takes_numbers = function.takes_numbers
        self._known = 0
        self._results: list[bytes] = []

    def add(self, groups: list[int], column: Column) -> None:
        self._known = max(self._known, max(groups, default=-1) + 1)
        self._function.take(groups, column if self._has_argument else None, self._known)

    def finish(self) -> None:
        self._results = to_texts(self._function.results(range(self._known)))

    def __call__(self, groups: list[int], column: Column) -> Column:
        return from_texts(list(map(self._results.__getitem__, groups)))


class Lead(Forward):
    """`lag` from the last row to the first, with the values on disk."""

    def __init__(self, distance: int = 1, default: Any = None) -> None:
        self._lag = Lag(distance, default)
        self._spool = Spool()
        self._waiting: list[int] = []

    def add(self, groups: list[int], column: Column) -> None:
        self._waiting.append(self._spool.put((groups, to_texts(column.cells))))

    def finish(self) -> None:
        backwards = (map(reversed, self._spool[index]) for index in reversed(self._waiting))
        self._waiting = [self._spool.put(self._lag.shifted(*rows)[::-1]) for rows in backwards]

    def __call__(self, groups: list[int], column: Column) -> Column:
        return from_texts(self._spool[self._waiting.pop()])

    def close(self) -> None:
        self._spool.close()


class Rank(Forward):
    """One more than the number of lower values in the group. A blank has none."""

    rereads = True

    def __init__(self) -> None:
        self._held: defaultdict[int, list[Any]] = defaultdict(list)
        self._samples: dict[type, Any] = {}  # a rank of each type
        self._is_mixed = False

    def add(self, groups: list[int], column: Column) -> None:
        found = ranks(column)
        exhaust(map(list.append, map(self._held.__getitem__, groups), found))
        self._samples.update(zip(map(type, found), found))

    def finish(self) -> None:
        has_blanks = self._samples.pop(type(None), True) is None
        self._is_mixed = not one_class(list(self._samples.values()))
        for group, held in self._held.items():
            filled = [rank for rank in held if rank is not None] if has_blanks else held
            self._held[group] = self._counted(sorted(map(rank_key, filled) if self._is_mixed else filled))

    def _counted(self, ordered: list[Any]) -> list[Any]:
        return ordered

    def __call__(self, groups: list[int], column: Column) -> Column:
        found = ranks(column)
        if self._is_mixed:
            found = [None if rank is None else rank_key(rank) for rank in found]
        rows = zip(map(self._held.__getitem__, groups), found)
        return Column([None if rank is None else bisect_left(held, rank) + 1 for held, rank in rows])


class DenseRank(Rank):
    def _counted(self, ordered: list[Any]) -> list[Any]:
        return [rank for rank, _ in groupby(ordered)]
