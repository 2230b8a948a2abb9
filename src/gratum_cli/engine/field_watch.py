"""A field that no row had is an error, so that a misspelt name cannot pass in silence."""

from collections.abc import Callable, Collection, Iterable
from itertools import chain, islice

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.batches.matching import matching_fields
from gratum_cli.errors import UsageError
from gratum_cli.values import is_blank, nearest, paths, show, splits
from gratum_cli.values.patterns import matching

WARN_AFTER_ROWS = 1000
_SAMPLE_ROWS = 200
_MAX_NAMES = 2000


class FieldWatch:
    def __init__(
        self,
        fields: Iterable[str],
        warn: Callable[[str], None] | None,
        label: str = "",
        patterns: Collection[str] = (),
    ) -> None:
        self._place = label and f"in {label}, "
        self._unseen = list(dict.fromkeys(fields))
        self._warn, self._patterns = warn, patterns
        self._rows = 0
        self._names: dict[str, None] = {}
        self._blank_parents: dict[str, bool] = {}

    def see(self, batch: Batch, columns_known: bool = False) -> None:
        if not self._unseen or not batch:
            return
        self._unseen = [field for field in self._unseen if not self._is_in(batch, field)]
        if self._unseen:
            self._learn(batch)
        missing = self._missing()
        before, self._rows = self._rows, self._rows + len(batch)
        if columns_known and (absent := [field for field in missing if field not in self._blank_parents]):
            raise UsageError(self._message(absent[0], "there is no field"))
        if missing and self._warn and before < WARN_AFTER_ROWS <= self._rows:
            self._warn(self._message(missing[0], f"warning: none of the first {WARN_AFTER_ROWS:,} rows has"))

    @property
    def is_satisfied(self) -> bool:
        return not self._unseen

    def absorb(self, part: "FieldWatch") -> None:
        """Take over what a worker has seen."""
        self._unseen = [field for field in self._unseen if field in part._unseen]
        self._rows += part._rows
        self._names |= part._names
        for field, blank in part._blank_parents.items():
            self._blank_parents[field] = blank and self._blank_parents.get(field, True)

    def error(self) -> str | None:
        """The error, should no more rows come."""
        missing = self._missing() if self._rows else None
        return self._message(missing[0], "no row has the field") if missing else None

    def end(self) -> None:
        if error := self.error():
            raise UsageError(error)

    def _is_in(self, batch: Batch, field: str) -> bool:
        return bool(matching_fields(batch, [field])[field]) if field in self._patterns else batch.has(field)

    def _missing(self) -> list[str]:
        """Nothing can be told of `user.id` while every `user` is null, or an empty list."""
        return [field for field in self._unseen if not self._blank_parents.get(field)]

    def _learn(self, batch: Batch) -> None:
        if self._rows < WARN_AFTER_ROWS and len(self._names) < _MAX_NAMES:
            for row in batch.take(range(min(len(batch), _SAMPLE_ROWS))).rows():
                self._names |= dict.fromkeys(islice(chain(paths(row), matching("*.*.*", [row])), _MAX_NAMES))
        for field in self._unseen:
            if parents := [parent for parent, _ in splits(field) if batch.has(parent)]:
                blank = all(is_blank(value) or value == [] for value in batch.column(parents[-1]).values)
                self._blank_parents[field] = blank and self._blank_parents.get(field, True)

    def _message(self, field: str, opening: str) -> str:
        if near := nearest(field, self._names):
            hint = f"Did you mean {show(near)}?"
        else:
            hint = f"The fields are {', '.join(islice(self._names, 8))}{', …' * (len(self._names) > 8)}."
        return f"{self._place}{opening} {show(field)}. {hint} (--missing-ok allows this.)"
