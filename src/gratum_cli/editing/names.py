"""The names of all the fields of a stream."""

from collections.abc import Iterable

from gratum_cli.engine import Batch, Batches, Context, Fold, Step, Table
from gratum_cli.engine.batches.matching import new_names


def listing_names() -> Step:
    names = _Names()
    return _UntilHeader(names, lambda ctx: [Table({"field": list(names.seen)})])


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


class _UntilHeader(Fold):
    """A header tells all the names, so the rest of the rows need not be read."""

    def run(self, batches: Batches, ctx: Context) -> Iterable[Batch]:
        def needed() -> Batches:
            for batch in batches:
                yield batch
                if ctx.reading.knows_columns:
                    return

        return super().run(needed(), ctx)
