"""A table from keys to numbers, in which all the rows of a batch are looked up at once."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any

from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.comparing import row_keys

if TYPE_CHECKING:
    from gratum_cli.engine.batches.arrow.lookup import Lookup


class KeyIndex:
    def __init__(self, table: Mapping[Any, int], default: int) -> None:
        """The table has no blank key, and does not change."""
        self._table, self._default = table, default

    def find(self, batch: Batch, fields: Sequence[str]) -> list[int]:
        in_arrow = len(fields) == 1 and batch.in_arrow(fields)
        if in_arrow and (found := self._in_arrow.find(batch.column(fields[0]))):
            return found
        return list(map(self._table.get, row_keys(batch, fields), repeat(self._default)))

    @cached_property
    def _in_arrow(self) -> "Lookup":
        from gratum_cli.engine.batches.arrow.lookup import Lookup

        return Lookup(self._table, self._default)
