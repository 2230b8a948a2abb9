"""Exact numbers in NumPy's vectors, with no Python object for each. Import this only for large input."""

from functools import lru_cache
from typing import Any

import numpy as np

from gratum_cli.engine.batches.selection import Selection

Vector = Any  # a NumPy array


@lru_cache(maxsize=4)  # the columns of a batch share their selections
def chosen(selection: Selection) -> Vector:
    if selection.mask is None:
        return np.asarray(selection.indexes, np.intp)
    return np.flatnonzero(np.frombuffer(selection.mask, bool))
