"""One `take` interleaves cells and the text between them. Arrow's join takes twice as long."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import from_vector, strings, unpacked
from gratum_cli.values import encode

_CELLS_AT_ONCE = 2**16


def json_lines(columns: Mapping[str, tuple[Any, str]]) -> bytes:
    """Each column is an array of JSON, and the quote that has still to go around each string of it."""
    arrays, quotes = zip(*columns.values())
    before = ["{", *(f"{quote}," for quote in quotes[:-1])]
    between = [f"{text}{encode(name).decode()}:{quote}" for text, name, quote in zip(before, columns, quotes)]
    return interleaved(arrays, [*between, quotes[-1] + "}\n"])


def interleaved(arrays: Sequence[Any], texts: Sequence[str]) -> bytes:
    """Row by row. There is a text before each array, and one after the last."""
    fixed, size, height = strings(texts), len(arrays[0]), max(_CELLS_AT_ONCE // len(arrays), 100)
    # Where each piece of a row is, in the texts with the arrays behind them.
    pieces = np.array([at for at in range(2 * len(arrays) + 1) if at % 2 or texts[at // 2]], np.int32)
    indexes, is_cell = pieces // 2, pieces % 2
    parts, order = [], None
    for start in range(0, size, height):
        rows = min(height, size - start)
        if order is None or rows < height:
            first = np.where(is_cell, len(texts) + indexes * rows, indexes)
            order = from_vector((first + np.arange(rows, dtype=np.int32)[:, None] * is_cell).ravel())
        whole = pa.concat_arrays([fixed, *(array.slice(start, rows) for array in arrays)])
        parts.append(unpacked(pc.take(whole, order, boundscheck=False))[0])
    return b"".join(parts)
