"""Rows cut down to the fields that a query names, which workers can do."""

from dataclasses import dataclass

from gratum_cli.engine import Batch, Table
from gratum_cli.engine.batches.arrow.converting import in_arrow
from gratum_cli.engine.batches.matching import has_only


@dataclass(frozen=True)
class Narrowing:
    known: tuple[str, ...]
    used: tuple[str, ...]

    def __call__(self, batch: Batch) -> Batch:
        """A batch that brings a new field stays whole."""
        if not (batch and has_only(batch, self.known)):
            return batch
        batch.load(self.used)
        return Table({field: in_arrow(batch.named(field)) for field in self.used}, batch.numbers)
