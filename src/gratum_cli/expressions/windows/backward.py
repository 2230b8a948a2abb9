"""Functions of a row and the rows before it. Each takes the rows' groups and values, and gives a column."""

import operator
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal, localcontext
from itertools import count
from typing import Any, ClassVar

from gratum_cli.engine import Column, ranks
from gratum_cli.engine.batches.column import Unpacked
from gratum_cli.expressions.results import to_column
from gratum_cli.values import encode, encode_lines
from gratum_cli.values.decimals import UNLIMITED, decode_decimals, divide
from gratum_cli.values.order import rank_key


def to_texts(cells: list[Any]) -> list[bytes]:
    """The JSON of each, to hold for long: a cell would keep its whole line in memory."""
    return encode_lines(cells).split(b"\n")[:-1]


def from_texts(texts: list[bytes]) -> Column:
    return Unpacked(b"[%b]" % b",".join(texts), b"\1" * len(texts))


def _terms(column: Column) -> list[Any]:
    return column.values if column.kinds <= {int, type(None)} else list(decode_decimals(column.json))


class Backward:
    takes_numbers: ClassVar[bool] = False

    def __call__(self, groups: list[int], column: Column) -> Column:
        raise NotImplementedError


class RowNumber(Backward):
    def __init__(self) -> None:
        self._counters: defaultdict[int, count[int]] = defaultdict(lambda: count(1))

    def __call__(self, groups: list[int], column: Column) -> Column:
        return Column(list(map(next, map(self._counters.__getitem__, groups))))


class Lag(Backward):
    def __init__(self, distance: int = 1, default: Any = None) -> None:
        self._distance, self._default = distance, encode(default)
        self._recent: defaultdict[int, list[bytes]] = defaultdict(list)

    def __call__(self, groups: list[int], column: Column) -> Column:
        return from_texts(self.shifted(groups, to_texts(column.cells)))

    def shifted(self, groups: Iterable[int], texts: Iterable[bytes]) -> list[bytes]:
        distance, default, results = self._distance, self._default, []
        for recent, text in zip(map(self._recent.__getitem__, groups), texts):
            recent.append(text)
            results.append(recent.pop(0) if len(recent) > distance else default)
        return results


class CumulativeSum(Backward):
    takes_numbers = True

    def __init__(self) -> None:
        self._totals: dict[int, Any] = {}

    def __call__(self, groups: list[int], column: Column) -> Column:
        totals, results = self._totals, []
        with localcontext(UNLIMITED):
            for group, term in zip(groups, _terms(column)):
                total = totals.get(group)
                if term is not None:
                    total = totals[group] = term if total is None else total + term
                results.append(total)
        return to_column(results)[0]


class CumulativeMin(Backward):
    _beats = staticmethod(operator.lt)

    def __init__(self) -> None:
        self._best: dict[int, tuple[Any, bytes]] = {}

    def __call__(self, groups: list[int], column: Column) -> Column:
        known, beats, results = self._best, self._beats, []
        for group, rank, text in zip(groups, ranks(column), to_texts(column.cells)):
            best = known.get(group)
            if rank is not None:
                try:
                    wins = not best or beats(rank, best[0])
                except TypeError:  # a number against text, say
                    wins = not best or beats(rank_key(rank), rank_key(best[0]))
                if wins:
                    best = known[group] = rank, text
            results.append(best[1] if best else b"null")
        return from_texts(results)


class CumulativeMax(CumulativeMin):
    _beats = staticmethod(operator.gt)


class _Frame:
    """The last rows of one group."""

    __slots__ = ("filled", "terms", "total")

    def __init__(self) -> None:
        self.terms: list[Any] = []
        self.total: Any = 0
        self.filled = 0

    def drop_oldest(self) -> None:
        if (term := self.terms.pop(0)) is None:
            return
        self.filled -= 1
        self.total -= term
        if type(term) is Decimal and term.same_quantum(self.total):  # it may have brought the last places
            for other in self.terms:
                if other is not None and term.same_quantum(other):
                    return
            self.total = sum(other for other in self.terms if other is not None)


class MovingSum(Backward):
    takes_numbers = True

    def __init__(self, size: int) -> None:
        self._size = size
        self._frames: defaultdict[int, _Frame] = defaultdict(_Frame)

    def __call__(self, groups: list[int], column: Column) -> Column:
        size, totals, counts = self._size, [], []
        with localcontext(UNLIMITED):
            for frame, term in zip(map(self._frames.__getitem__, groups), _terms(column)):
                frame.terms.append(term)
                if term is not None:
                    frame.total += term
                    frame.filled += 1
                if len(frame.terms) > size:
                    frame.drop_oldest()
                totals.append(frame.total)
                counts.append(frame.filled)
        return to_column(self._results(totals, counts))[0]

    def _results(self, totals: list[Any], counts: list[int]) -> list[Any]:
        return [total if filled else None for total, filled in zip(totals, counts)]


class MovingMean(MovingSum):
    def _results(self, totals: list[Any], counts: list[int]) -> list[Any]:
        return [divide(total, filled) if filled else None for total, filled in zip(totals, counts)]
