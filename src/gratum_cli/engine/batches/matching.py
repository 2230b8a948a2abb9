"""Which fields a batch has: those that a pattern matches, or those that are new."""

from collections import deque
from collections.abc import Collection
from contextlib import suppress

import msgspec

from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import record_type
from gratum_cli.values import decode, splits
from gratum_cli.values.patterns import matcher, matching


def has_only(batch: Batch, names: Collection[str]) -> bool:
    """True only if no row has another field. A decoder that takes no others proves that fastest."""
    if batch.has_header:
        return set(batch.names()).issubset(names)
    if record := record_type(tuple(names), closed=True):
        with suppress(msgspec.ValidationError):
            deque(map(msgspec.json.Decoder(record).decode, batch.lines()), maxlen=0)  # it holds no record
            return True
    return False


def new_names(batch: Batch, known: Collection[str]) -> list[str]:
    """Most batches have none."""
    return [] if has_only(batch, known) else [name for name in batch.names() if name not in known]


def matching_fields(batch: Batch, patterns: list[str]) -> dict[str, list[str]]:
    """For each pattern, in the order in which the rows show them."""
    names = batch.names()
    return {pattern: _matches(batch, names, pattern) for pattern in patterns}


def _matches(batch: Batch, names: list[str], pattern: str) -> list[str]:
    flat = list(filter(matcher(pattern), names))
    parents = [name for parent, _ in splits(pattern) for name in filter(matcher(parent), names)]
    batch.load(parents)
    if not any(batch.named(parent).nests for parent in parents):
        return flat
    found = {*flat}
    for parent, rest in splits(pattern):
        for name in filter(matcher(parent), names):
            found.update(f"{name}.{path}" for path in matching(rest, batch.named(name).movable))
    return _in_order(batch, pattern, found) if len(found) > 1 and batch else [*flat, *found.difference(flat)]


def _in_order(batch: Batch, pattern: str, found: set[str]) -> list[str]:
    """Most often the first row has them all."""
    ordered: dict[str, None] = {}
    for line in batch.lines():
        ordered |= dict.fromkeys(matching(pattern, [decode(line)]))
        if len(ordered) == len(found):
            break
    return list(ordered)
