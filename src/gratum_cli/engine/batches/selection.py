"""Some rows of a batch, which its columns pick out only when they are read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import compress
from typing import Any

import stringzilla


def count_set(mask: bytes) -> int:
    """`mask.count(1)` takes fifty times as long."""
    return int(stringzilla.bytesum(mask))


class Selection:
    """Some rows of a batch: a mask with a 0 or 1 for each row, or their indexes."""

    def __init__(self, mask: bytes | None = None, indexes: Sequence[int] = ()) -> None:
        self.mask, self.indexes = mask, indexes
        self._size = len(indexes) if mask is None else count_set(mask)

    @classmethod
    def without(cls, indexes: Iterable[int], size: int) -> "Selection":
        mask = bytearray(b"\1" * size)
        for index in indexes:
            mask[index] = 0
        return cls(bytes(mask))

    def __len__(self) -> int:
        return self._size

    def of(self, items: Sequence[Any]) -> list[Any]:
        if self.mask is None:
            return list(map(items.__getitem__, self.indexes))
        return list(compress(items, self.mask))

    def of_numbers(self, numbers: Sequence[int]) -> Sequence[int]:
        lazily = self.mask is not None and isinstance(numbers, range)
        return Deferred(len(self), partial(self.of, numbers)) if lazily else self.of(numbers)


class Deferred(Sequence[int]):
    """Rows' numbers that are worked out on first use. Most never are, since the next step counts afresh."""

    def __init__(self, size: int, make: Callable[[], list[int]]) -> None:
        self._size, self._make = size, make

    @cached_property
    def _list(self) -> list[int]:
        return self._make()

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, at: Any) -> Any:
        return self._list[at]

    def __iter__(self) -> Iterator[int]:
        return iter(self._list)
