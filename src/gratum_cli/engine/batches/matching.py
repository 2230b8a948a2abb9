"""The fields of a batch that a pattern matches."""

from gratum_cli.engine.batches.batch import Batch
from gratum_cli.values import splits
from gratum_cli.values.patterns import matcher, matching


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
