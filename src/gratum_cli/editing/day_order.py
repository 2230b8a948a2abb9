"""Whether a column has the day or the month first, from the first value that proves it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from gratum_cli.engine import Batch, Batches, Context, Learning, Lines
from gratum_cli.values import show
from gratum_cli.values.fields import places, spreads
from gratum_cli.values.spellings.dates import orders_of

EVIDENCE_ROWS = 10_000


@dataclass(kw_only=True)
class OnceDecided(Learning):
    """Finds the order for each field that it needs, and holds rows back only while a value is ambiguous."""

    orders: dict[str, bool]  # whether the day is first
    _held: list[Batch] = field(default_factory=list)
    _unseen: int = EVIDENCE_ROWS

    def run(self, batches: Batches, ctx: Context) -> Iterable[Batch]:
        return super().run(self._decided(batches, ctx), ctx)

    def is_holding(self) -> bool:
        return bool(self._held)

    def lesson(self) -> dict[str, bool] | None:
        return None if self._unseen else self.orders

    def learn(self, lesson: dict[str, bool]) -> None:
        self.orders.update(lesson)

    def _decided(self, batches: Batches, ctx: Context) -> Batches:
        ambiguous: set[str] = set()
        for batch in batches:
            for name in self.needs if self._unseen else ():
                if name not in self.orders and _is_ambiguous(batch, ctx, name, self._unseen, self.orders):
                    ambiguous.add(name)
            self._unseen = max(0, self._unseen - len(batch))
            self._held.append(batch)
            waits = self._unseen and not ambiguous <= self.orders.keys()
            yield batch.take([]) if waits else _release(self._held)
        if self._held:
            yield _release(self._held)


def _release(held: list[Batch]) -> Batch:
    batches = held.copy()
    held.clear()
    return batches[0] if len(batches) == 1 else Lines.concatenated(batches)


def _numbered_values(batch: Batch, field: str, rows: int) -> Iterable[tuple[int, Any]]:
    if not spreads(field):
        return zip(batch.numbers, batch.column(field).values[:rows])
    numbered = zip(batch.numbers, batch.rows()[:rows])
    return [(number, holder[key]) for number, row in numbered for holder, key in places([row], field)]


def _is_ambiguous(batch: Batch, ctx: Context, field: str, rows: int, day_first: dict[str, bool]) -> bool:
    ambiguous = False
    for number, value in _numbered_values(batch, field, rows):
        orders = orders_of(value.strip()) if type(value) is str else set()
        if len(orders) == 1:
            [day_first[field]] = orders
            first = "day" if day_first[field] else "month"
            ctx.note(f"{field} has the {first} first, as row {number} shows: {show(value)}")
            return False
        ambiguous = ambiguous or bool(orders)
    return ambiguous
