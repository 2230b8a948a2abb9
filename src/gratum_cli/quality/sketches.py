"""Summaries of a field's values that stay small however many there are."""

import random
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

from gratum_cli.engine.keys import key

MAX_DISTINCT = 10_000
_LONG_TEXT = 200
_SAMPLE = 4000
_BARS = " ▁▂▃▄▅▆▇█"
BINS = 8


class Frequencies:
    """Exact up to MAX_DISTINCT values. Past that only the frequent ones last (Misra and Gries)."""

    def __init__(self) -> None:
        self._counts: Counter[Any] = Counter()
        self._complete = True

    def add(self, values: Sequence[Any]) -> None:
        """Numbers, text, and bytes for what is neither."""
        self._counts.update(values)
        if len(self._counts) > 2 * MAX_DISTINCT:  # twice, since 7 and "7" are still two
            self._complete = False
            floor = sorted(self._counts.values())[-MAX_DISTINCT // 10]
            self._counts = Counter({value: n - floor for value, n in self._counts.items() if n > floor})

    @property
    def distinct(self) -> int | None:
        keys = {value if type(value) is bytes else key(value) for value in self._counts if self._complete}
        return len(keys) if self._complete and len(keys) <= MAX_DISTINCT else None

    def commonest(self, most: int) -> list[tuple[Any, int]]:
        return self._counts.most_common(most)


class Shortened(str):
    """The start of a long text, and a digest that tells it from others."""

    @property
    def start(self) -> str:
        return self[:_LONG_TEXT] + "…"


def shortened(texts: list[str]) -> list[str]:
    if max(map(len, texts), default=0) <= _LONG_TEXT:
        return texts
    return [
        text
        if len(text) <= _LONG_TEXT
        else Shortened(text[:_LONG_TEXT] + blake2b(text.encode(), digest_size=12).hexdigest())
        for text in texts
    ]


class Sample:
    """Every value has the same chance to be in it, and the same input gives the same sample."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self._share = 1.0
        self._random: random.Random | None = None  # made late: its state is big beside a rare field's values

    def add(self, values: list[Any]) -> None:
        self.values += self._some(values, self._share)
        while len(self.values) > _SAMPLE:
            self.values = self._some(self.values, 0.5)
            self._share /= 2

    def _some(self, values: list[Any], share: float) -> list[Any]:
        if share == 1:
            return values
        self._random = self._random or random.Random(0)
        return self._random.sample(values, int(len(values) * share + self._random.random()))


def bars(counts: Sequence[int]) -> str:
    """Only a count of nothing is drawn as nothing."""
    return "".join(_BARS[-(-count * (len(_BARS) - 1) // max(counts))] for count in counts)


def histogram(numbers: Sequence[Any]) -> str:
    """Bins of one width from the least to the greatest; for a few whole numbers, a bin each."""
    low, high = min(numbers), max(numbers)
    if low == high or all(type(number) is int for number in numbers):
        width = (high - low) // BINS + 1  # else some bins would hold one whole number more than others
        bins = int((high - low) // width) + 1
    else:
        width, bins = (high - low) / BINS, BINS
    counts = [0] * bins
    for number in numbers:
        counts[min(int((number - low) // width), bins - 1)] += 1
    return bars(counts)
