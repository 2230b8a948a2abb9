"""The names of all the fields of a stream."""

from gratum_cli.engine import Batch, Context, Fold, Step, Table
from gratum_cli.engine.batches.matching import new_names


def listing_names() -> Step:
    names = _Names()
    return Fold(names, lambda ctx: [Table({"field": list(names.seen)})], header_will_do=True)


class _Names:
    def __init__(self) -> None:
        self.seen: dict[str, None] = {}

    def __len__(self) -> int:
        return len(self.seen)

    def add(self, batch: Batch, ctx: Context) -> None:
        self.merge(new_names(batch, self.seen))

    def release(self) -> list[str]:
        seen, self.seen = self.seen, {}
        return list(seen)

    def merge(self, later: list[str]) -> None:
        self.seen |= dict.fromkeys(later)
