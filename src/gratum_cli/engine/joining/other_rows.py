"""The right rows of a join, which are named by their index."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from gratum_cli.engine.batches import Batch, Column
from gratum_cli.engine.batches.held import Held, Packed, as_batch, concatenated, sizes, taken
from gratum_cli.engine.batches.holding import held_rows, packed_fields

NO_ROW = -1  # the index of a last right row, which stands for no match
_CELLS_AT_ONCE = 100_000
_opens_object = re.compile(rb':\s*\{\s*["}]').search


class OtherRows:
    """All are added before any is asked for."""

    def __init__(self) -> None:
        self._parts: list[Held] = []
        self._packed: Held | None = None  # the fields that are joined, and NO_ROW
        self.may_nest = False

    def add(self, batch: Batch) -> None:
        self._parts.append(rows := held_rows(batch))
        if not (self.may_nest or isinstance(rows, Packed)):
            self.may_nest = bool(_opens_object(b"".join(rows)))

    @cached_property
    def _rows(self) -> Held:
        parts, self._parts = self._parts, []
        return concatenated(parts)

    @cached_property
    def sizes(self) -> list[int]:
        return [*sizes(self._rows), 0]

    def take(self, indexes: Sequence[int]) -> Batch:
        return as_batch(taken(self._rows, indexes))

    def tails(self, names: Mapping[str, str]) -> list[bytes]:
        """What each row, and NO_ROW, puts in place of a left row's closing brace."""
        count = 1 + _CELLS_AT_ONCE // len(names)
        parts = [self._rows[start : start + count] for start in range(0, len(self._rows), count)]
        return [tail for part in (*parts, [b"{}\n"]) for tail in as_batch(part).tails(names)]

    def columns(self, fields: Sequence[str], indexes: Sequence[int], in_arrow: bool) -> list[Column]:
        """The fields of these rows, which may be NO_ROW. They are always the same fields."""
        if in_arrow or isinstance(self._rows, Packed):
            if self._packed is None:
                self._packed = packed_fields(self._rows, fields) or ()
            if self._packed:
                return list(as_batch(taken(self._packed, indexes)).columns().values())
        rows = as_batch([b"{}\n" if at == NO_ROW else self._rows[at] for at in indexes])
        rows.load(fields)
        return [rows.named(field) for field in fields]
