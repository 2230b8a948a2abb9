"""Matches new rows with old ones by key, and tells what was added, changed and removed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from gratum_cli.engine import (
    INVALID_FORMAT,
    MISSING_DATA,
    Batch,
    Batches,
    Context,
    Lines,
    Rejection,
    Rejections,
    Step,
    Table,
    batches_of,
    row_keys,
)
from gratum_cli.engine.batches import repeated_keys
from gratum_cli.quality.differences import changed_fields
from gratum_cli.values import Row, decode, free_name, get, is_blank, show

_NO_ROW = b"{}"


class Comparison:
    def __init__(
        self, new_key: Sequence[str], old_key: Sequence[str], old_rows: Sequence[Step], status: int | None
    ) -> None:
        """`status` is the exit status if there is a difference."""
        self._new_key, self._old_key, self._old_rows, self._status = new_key, old_key, old_rows, status
        self._names = [free_name(field, ("change", "fields")) for field in new_key]
        self._old: dict[Any, bytes | None] = {}  # None once a new row has had the key
        self._counts: Counter[str] = Counter()

    def run(self, batches: Batches, ctx: Context) -> Batches:
        for batch in ctx.run(self._old_rows):
            self._remember(batch, ctx)
        for differences in chain(
            (self._compare(batch, ctx) for batch in batches), batches_of(self._removed())
        ):
            if differences and self._status:
                ctx.exit_with(self._status)
            yield differences
        if self._counts.total() == self._counts["the same"]:
            yield Table({name: [] for name in (*self._names, "change", "fields")})
        ctx.note(
            ", ".join(
                f"{self._counts[kind]:,} {kind}" for kind in ("added", "changed", "removed", "the same")
            )
        )

    def _remember(self, batch: Batch, ctx: Context) -> None:
        old, bad = self._old, []
        keys = row_keys(batch, self._old_key, blank_matches=False)
        for index, (key, line) in enumerate(zip(keys, batch.lines())):
            if key is None or key in old:
                bad.append(index)
            else:
                old[key] = line
        ctx.reject(batch, _bad_keys(batch, bad, self._old_key, "in the old rows, "))
        ctx.flush()

    def _compare(self, batch: Batch, ctx: Context) -> Batch:
        """The differences that these new rows make."""
        old, bad, found = self._old, [], []
        keys = row_keys(batch, self._new_key, blank_matches=False)
        for index, (key, line) in enumerate(zip(keys, batch.lines())):
            before = old.get(key, _NO_ROW)
            if key is None or before is None:
                bad.append(index)
                continue
            old[key] = None
            if before != line:
                fields = changed_fields(before, line, self._old_key, self._new_key)
                if fields or before is _NO_ROW:
                    found.append(
                        self._row("added" if before is _NO_ROW else "changed", line, self._new_key, fields)
                    )
        self._counts["the same"] += len(batch) - len(bad) - len(found)
        ctx.reject(batch, _bad_keys(batch, bad, self._new_key, ""))
        return Lines.of(found)

    def _removed(self) -> Iterator[Row]:
        for line in filter(None, self._old.values()):
            yield self._row("removed", line, self._old_key, changed_fields(line, _NO_ROW, self._old_key, ()))

    def _row(self, change: str, line: bytes, key: Sequence[str], fields: Row) -> Row:
        self._counts[change] += 1
        row = repeated_keys.checked(line, decode(line))
        return {name: get(row, field) for name, field in zip(self._names, key)} | {
            "change": change,
            "fields": fields,
        }


def _bad_keys(batch: Batch, indexes: list[int], key: Sequence[str], place: str) -> Rejections:
    """Why the rows at these indexes cannot be matched: their key is blank, or not the first."""
    columns = {field: batch.column(field) for field in key}

    def rejection(index: int) -> Rejection:
        for field, column in columns.items():
            if is_blank(column.values[index]):
                return Rejection(MISSING_DATA, f"{place}the key {field} is blank")
        values = ",".join(show(column.cells[index]) for column in columns.values())
        return Rejection(INVALID_FORMAT, f"{place}the key {','.join(key)} is {values} again")

    return {index: rejection(index) for index in indexes}
