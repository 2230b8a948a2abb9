"""Which bytes of a block are inside quotes, found with no loop over its rows."""

import numpy as np

from gratum_cli.engine.batches.vectors import Vector
from gratum_cli.engine.batches.vectors.bits import Bits, after, bits_at, mask_of, places_of, toggled


class Quotes:
    def __init__(self, quotes: Bits, borders: Bits) -> None:
        """`borders` are the separators and line ends. The block starts with a cell, and ends with a line."""
        self._borders, self._cell_starts = borders, after(borders)
        self._cell_starts[0] |= 1
        self.inside = toggled(quotes)  # with the quote that opens, and without the one that closes
        # Whether any stands in a cell that is not quoted, as in 5" pipe.
        self.has_strays = bool((quotes & self.inside & ~self._cell_starts & ~after(quotes)).any())
        if self.has_strays:
            quotes = quotes & ~self._strays(places_of(quotes))
            self.inside = toggled(quotes)
        self._quotes = quotes

    def unsound(self) -> Bits:
        """The text that follows a closing quote."""
        return after(self._quotes & ~self.inside) & ~(self._borders | self._quotes)

    def are_needed(self) -> bool:
        """Whether each quoted cell holds a quote, a separator or a line end, and no other cell does."""
        marks = places_of(self._quotes | (self._borders & self.inside))
        opens = mask_of(self._quotes & self.inside & self._cell_starts).take(marks)
        ends_cell = mask_of(self._borders & ~self.inside).take(marks + 1)
        return not (self.has_strays or (opens[:-1] & ends_cell[1:]).any())

    def _strays(self, places: Vector) -> Bits:
        """Quotes that touch are a run, and an even run opens or closes nothing.

        An odd run at what may be a cell's start opens a cell, or closes the open one. After any other odd
        run, no cell is open.
        """
        mask = mask_of(self._cell_starts)
        firsts = np.flatnonzero(np.diff(places, prepend=-2) > 1)
        lengths, at_start = np.diff(firsts, append=len(places)), mask.take(places.take(firsts))
        is_odd = lengths & 1 == 1
        turns = np.cumsum(is_odd & at_start)
        is_open = (turns - np.maximum.accumulate(turns * (is_odd & ~at_start))) & 1 == 1
        is_stray = ~at_start & ~np.append(False, is_open[:-1])
        return bits_at(places[np.repeat(is_stray, lengths)], len(mask) - 1)
