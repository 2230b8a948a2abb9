"""Summaries of a field's values that stay small however many there are."""

import random
from collections import Counter
from collections.abc import Collection, Sequence
from hashlib import blake2b
from heapq import nsmallest
from itertools import compress, pairwise, repeat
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
        self._seen = 0

    def add(self, values: Sequence[Any]) -> None:
        """Numbers, text, and bytes for what is neither."""
        # Rare values are dropped at fixed positions, so that the cuts between batches make no difference.
        start, self._seen = self._seen, self._seen + len(values)
        cuts = range(MAX_DISTINCT - start % MAX_DISTINCT, len(values) + 1, MAX_DISTINCT)
        for begin, end in pairwise([0, *cuts]):
            self._counts.update(values[begin:end])
            self._drop_rare()
        self._counts.update(values[cuts[-1] :] if cuts else values)

    def _drop_rare(self) -> None:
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
        """Of those that are as common, numbers come first, each kind in the order in which it came."""
        return nsmallest(most, self._counts.items(), lambda item: (-item[1], _kind_of(item[0])))


def _kind_of(value: Any) -> int:
    return 2 if isinstance(value, bytes) else isinstance(value, str)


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
    """One value, at random, from each run of equally many. Where the batches are cut makes no difference."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self._run = 1  # how many values each stands for
        self._next = 0  # the position of the next one to take
        self._seen = 0
        self._random: random.Random | None = None  # made late: its state is big beside a rare field's values

    def add(self, values: list[Any]) -> None:
        start, self._seen = self._seen, self._seen + len(values)
        if self._seen < _SAMPLE:
            self.values += values
            self._next = self._seen
            return
        self._random = chance = self._random or random.Random(0)
        while self._next < self._seen:
            self.values.append(values[self._next - start])
            if len(self.values) == _SAMPLE:
                self.values = [self.values[at + chance.getrandbits(1)] for at in range(0, _SAMPLE, 2)]
                self._run *= 2
            self._next = len(self.values) * self._run + (self._run > 1 and chance.randrange(self._run))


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
