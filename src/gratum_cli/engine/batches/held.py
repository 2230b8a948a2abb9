"""Rows, or their ranks, that a step holds for long: in a list, or packed in Arrow if they came that way.

Both forms read as the same sequence. A row reads as its line.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, Self

from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.decoding import lines_of
from gratum_cli.engine.batches.lines import Lines

Held = Sequence[Any]
_LINE_OVERHEAD = 48  # Python's own bytes for each line


class Packed(Sequence[Any]):
    """What can be asked of the packed form without loading Arrow."""

    @property
    @abstractmethod
    def size(self) -> int:
        """In bytes."""

    @abstractmethod
    def take(self, indexes: Any) -> Self: ...

    @abstractmethod
    def stack(self, parts: Sequence[Held]) -> Self | None:
        """These parts as one that is like this one, unless that would change an item."""

    def batch(self) -> Batch:
        return Lines(list(self))

    def sizes(self) -> Iterable[int]:
        return map(len, self)


def concatenated(parts: Iterable[Held]) -> Held:
    """It is packed if most of the items were, and the others can be."""
    filled = list(filter(len, parts))
    if len(filled) == 1:
        return filled[0]
    packed = [part for part in filled if isinstance(part, Packed)]
    if 2 * sum(map(len, packed)) > sum(map(len, filled)) and (whole := packed[0].stack(filled)):
        return whole
    return list(chain.from_iterable(filled))


def taken(held: Held, indexes: Sequence[int]) -> Held:
    return held.take(indexes) if isinstance(held, Packed) else list(map(held.__getitem__, indexes))


def sizes(rows: Held) -> Iterable[int]:
    """About how many bytes each has."""
    return rows.sizes() if isinstance(rows, Packed) else map(len, rows)


def size_of(rows: Held) -> int:
    """About how much memory they take."""
    return rows.size if isinstance(rows, Packed) else sum(map(len, rows)) + _LINE_OVERHEAD * len(rows)


def for_spool(rows: Held) -> Packed | bytes:
    """Lines are pickled much faster in one piece."""
    return rows if isinstance(rows, Packed) else b"".join(rows)


def from_spool(rows: Packed | bytes) -> Held:
    return rows if isinstance(rows, Packed) else lines_of(rows)


def as_batch(rows: Held) -> Batch:
    return rows.batch() if isinstance(rows, Packed) else Lines(list(rows))
