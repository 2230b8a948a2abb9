"""One `take` interleaves cells and the text between them, as JSON Lines. Arrow's join takes twice as long."""

from array import array as Integers
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import character_view, integers, strings
from gratum_cli.values import encode

_CELLS_AT_ONCE = 2**16


def json_lines(columns: Mapping[str, tuple[Any, str]], size: int) -> bytes:
    """Each column is an array of JSON, and the quote that has still to go around each string of it."""
    arrays, quotes = zip(*columns.values())
    before = ["{", *(f"{quote}," for quote in quotes[:-1])]
    between = [f"{text}{encode(name).decode()}:{quote}" for text, name, quote in zip(before, columns, quotes)]
    fixed = strings([*between, quotes[-1] + "}\n"])
    height, order, padding = _plan(len(arrays))
    parts = []
    for start in range(0, size, height):
        rows = min(height, size - start)
        pieces = [array.slice(start, rows) for array in arrays]
        if rows < height:
            filler = padding[rows:]
            pieces = [part for piece in pieces for part in (piece, filler)]
        wanted = order[: rows * (2 * len(arrays) + 1)]
        parts.append(character_view(pc.take(pa.concat_arrays([fixed, *pieces]), wanted, boundscheck=False)))
    return b"".join(parts)


@lru_cache(maxsize=8)
def _plan(width: int) -> tuple[int, Any, Any]:
    """How many rows are done at once, the order of their pieces, and that many empty strings."""
    height, stride = max(_CELLS_AT_ONCE // width, 100), 2 * width + 1
    order = Integers("i", [at // 2 for at in range(stride)]) * height
    for column in range(width):
        first = width + 1 + column * height
        order[2 * column + 1 :: stride] = Integers("i", range(first, first + height))
    return height, integers(order), strings([""] * height)
