"""Summaries of a field's values that stay small however many there are."""

import random
from collections import Counter
from collections.abc import Collection, Sequence
from hashlib import blake2b
from itertools import compress, repeat
from operator import gt
from typing import Any

from gratum_cli.values import is_plain_number, key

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
            counts = self._counts
            floor = sorted(counts.values())[-MAX_DISTINCT // 10]
            frequent = compress(counts, map(gt, counts.values(), repeat(floor)))
            self._counts = Counter({value: counts[value] - floor for value in frequent})

    @property
    def distinct(self) -> int | None:
        if not self._complete:
            return None
        keys: Collection[Any] = self._counts
        if any(type(value) is str and is_plain_number(value) for value in keys):
            keys = {value if isinstance(value, str | bytes) else key(value) for value in keys}
        return len(keys) if len(keys) <= MAX_DISTINCT else None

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
        self._seen, self._one_in = 0, 1
        self._random: random.Random | None = None  # made late: its state is big beside a rare field's values

    def add(self, values: list[Any]) -> None:
        self._seen += len(values)
        if self._seen <= _SAMPLE:
            self.values += values
            return
        self._random = chance = self._random or random.Random(0)
        while self._seen > _SAMPLE * self._one_in:
            self.values = list(compress(self.values, map(chance.getrandbits, repeat(1))))
            self._one_in *= 2
        self.values += chance.choices(values, k=int(len(values) / self._one_in + chance.random()))


def bars(counts: Sequence[float]) -> str:
    """Only a count of nothing is drawn as nothing."""
    return "".join(_BARS[max(round(count / max(counts) * (len(_BARS) - 1)), count > 0)] for count in counts)


def histogram(numbers: Sequence[Any]) -> str:
    """Bins from the least to the greatest; for a few whole numbers, a bin each."""
    low, high = min(numbers), max(numbers)
    if low == high:
        return bars([1])
    if not all(type(number) is int for number in numbers):
        counts = Counter(min(int((number - low) / (high - low) * BINS), BINS - 1) for number in numbers)
        return bars([counts[at] for at in range(BINS)])
    span = high - low + 1
    bins = min(BINS, span)
    counts = Counter((number - low) * bins // span for number in numbers)
    # Some bins stand for one whole number more than others, which must not look like a peak.
    edges = [-(-at * span // bins) for at in range(bins + 1)]
    return bars([counts[at] * span / (edges[at + 1] - edges[at]) for at in range(bins)])
