"""Numbers in order, with no Python object for each."""

from array import array
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import float_scalar, items
from gratum_cli.engine.batches.arrow.numeric import Numbers


def sorted_run(numbers: Numbers) -> Sequence[Any]:
    """Without the nulls. They are ints if none has a fraction, and else floats."""
    units = numbers.units.drop_null().sort()
    if numbers.scale:
        return array("d", bytes(items(pc.divide(units, float_scalar(10**numbers.scale)), "d")))
    return array("q", bytes(items(units.cast(pa.int64()), "q")))
