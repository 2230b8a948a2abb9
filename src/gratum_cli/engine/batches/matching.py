"""Which fields a batch has: those that a pattern matches, or those that are new."""

from collections import deque
from typing import NamedTuple

import msgspec

from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import record_type
from gratum_cli.values import splits
from gratum_cli.values.patterns import matcher, matching


class _HasOnly(NamedTuple):
    """Work for `Batch.prepared`, which costs no more than validating the lines."""

    names: tuple[str, ...]

    def __call__(self, batch: Batch) -> bool | None:
        if not (record := record_type(self.names, closed=True)):
            return None
        try:
            deque(map(msgspec.json.Decoder(record).decode, batch.lines()), maxlen=0)
        except msgspec.ValidationError:
            return None
        return True


def new_names(batch: Batch, known: dict[str, None]) -> list[str]:
    has_no_others: bool | None = batch.prepared(_HasOnly(tuple(known)))
    return [] if has_no_others else [name for name in batch.names() if name not in known]


def matching_fields(batch: Batch, patterns: list[str]) -> dict[str, list[str]]:
    """For each pattern, in the order in which the rows show them."""
    names = batch.names()
    return {pattern: _matches(batch, names, pattern) for pattern in patterns}


def _matches(batch: Batch, names: list[str], pattern: str) -> list[str]:
    flat = list(filter(matcher(pattern), names))
    parents = [name for parent, _ in splits(pattern) for name in filter(matcher(parent), names)]
    batch.load(parents)
    if all(batch.named(parent).kinds.isdisjoint((dict, list)) for parent in parents):
        return flat
    found = dict.fromkeys(path for row in batch.rows() for path in matching(pattern, row))
    return list(found | dict.fromkeys(flat))
