"""How often each number comes."""

from collections.abc import Sequence

import numpy as np


def counts_of(numbers: Sequence[int]) -> dict[int, int]:
    found, counts = np.unique(numbers, return_counts=True)
    return dict(zip(found.tolist(), counts.tolist()))
