"""Numbers in order, with no Python object for each."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from gratum_cli.engine.batches.vectors.numeric import Numbers


def sorted_run(numbers: Numbers) -> Sequence[Any]:
    """Without the nulls. They are ints if none has a fraction, and else floats."""
    floats = np.sort(numbers.floats()[~numbers.nulls])
    return array("d", bytes(floats)) if numbers.scale else array("q", bytes(floats.astype(np.int64)))
