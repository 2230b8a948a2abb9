"""Matches new rows with old ones by key, and tells what was added, changed and removed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from gratum_cli.engine import (
    INVALID_FORMAT,
    MISSING_DATA,
    Batch,
    Context,
    Lines,
    Rejection,
    Table,
    batches_of,
    row_keys,
)
from gratum_cli.engine.batches import repeated_keys
from gratum_cli.quality.differences import changed_fields
from gratum_cli.values import Row, decode, free_name, get, is_blank, show

_NO_ROW = b"{}"


class Comparison:
    def __init__(self, new_key: Sequence[str], old_key: Sequence[str], ctx: Context) -> None:
        self._new_key, self._old_key, self._ctx = new_key, old_key, ctx
        self._names = [free_name(field, ("change", "fields")) for field in new_key]
        self._old: dict[Any, bytes | None] = {}  # None once a new row has had the key
        self.counts: Counter[str] = Counter()

    def remember(self, batch: Batch) -> None:
        """Take old rows."""
        old, unfit = self._old, []
        keys = row_keys(batch, self._old_key, blank_matches=False)
        for index, (key, line) in enumerate(zip(keys, batch.lines())):
            if key is None or key in old:
                unfit.append(index)
            else:
                old[key] = line
        self._reject(batch, unfit, self._old_key, "in the old rows, ")

    def compare(self, batch: Batch) -> Batch:
        """The differences that these new rows make."""
        old, unfit, found = self._old, [], []
        keys = row_keys(batch, self._new_key, blank_matches=False)
        for index, (key, line) in enumerate(zip(keys, batch.lines())):
            before = old.get(key, _NO_ROW)
            if key is None or before is None:
                unfit.append(index)
                continue
            old[key] = None
            if before != line:
                fields = changed_fields(before, line, self._old_key, self._new_key)
                if fields or before is _NO_ROW:
                    found.append(
                        self._row("added" if before is _NO_ROW else "changed", line, self._new_key, fields)
                    )
        self.counts["the same"] += len(batch) - len(unfit) - len(found)
        self._reject(batch, unfit, self._new_key, "")
        return Lines.of(found)

    def removed(self) -> Iterator[Batch]:
        yield from batches_of(
            self._row("removed", line, self._old_key, changed_fields(line, _NO_ROW, self._old_key, ()))
            for line in filter(None, self._old.values())
        )

    def header(self) -> Batch:
        return Table({name: [] for name in (*self._names, "change", "fields")})

    def _row(self, change: str, line: bytes, key: Sequence[str], fields: Row) -> Row:
        self.counts[change] += 1
        row = repeated_keys.checked(line, decode(line))
        return {name: get(row, field) for name, field in zip(self._names, key)} | {
            "change": change,
            "fields": fields,
        }

    def _reject(self, batch: Batch, indexes: list[int], key: Sequence[str], place: str) -> None:
        columns = {field: batch.column(field) for field in key}

        def rejection(index: int) -> Rejection:
            for field, column in columns.items():
                if is_blank(column.values[index]):
                    return Rejection(MISSING_DATA, f"{place}the key {field} is blank")
            values = ",".join(show(column.cells[index]) for column in columns.values())
            return Rejection(INVALID_FORMAT, f"{place}the key {','.join(key)} is {values} again")

        self._ctx.reject(batch, {index: rejection(index) for index in indexes})
