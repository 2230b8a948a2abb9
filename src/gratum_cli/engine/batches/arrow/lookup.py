"""Looks up the keys of a whole column, where Arrow's strings are those keys as they are."""

from collections.abc import Mapping
from typing import Any

import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import characters, integers, items, strings, text_scalar
from gratum_cli.engine.batches.arrow.columns import JsonColumn, TextColumn
from gratum_cli.engine.batches.column import Column


class Lookup:
    def __init__(self, table: Mapping[Any, int], default: int) -> None:
        """No key in the table is blank."""
        texts = [key for key in table if type(key) is str]
        self._keys, self._default = strings(texts), integers([default])[0]
        self._values = integers(map(table.__getitem__, texts))

    def find(self, column: Column) -> list[int] | None:
        """None unless the column has only text, or only whole numbers, beside nulls."""
        if (keys := _keys(column)) is None:
            return None
        found = self._values.take(pc.index_in(keys, self._keys))
        return list(items(pc.coalesce(found, self._default), "i"))


def _keys(column: Column) -> Any:
    if isinstance(column, TextColumn):
        return column.array
    if not isinstance(column, JsonColumn):
        return None
    json = characters(column.array)
    marks = json.translate(None, b"-0123456789")
    if marks.replace(b"null", b"") or b"-0" in json:
        return None
    if not marks:
        return column.array
    return pc.if_else(pc.equal(column.array, text_scalar("null")), text_scalar(None), column.array)
