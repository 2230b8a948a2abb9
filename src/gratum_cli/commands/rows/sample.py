from itertools import compress
from random import Random
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import command
from gratum_cli.engine import BATCH_ROWS, Batch, Batches, Context, Gather, Lines, Step

_REASON = "not in the sample"


@command(
    example="gratum csv orders.csv | gratum sample 5 --seed 1", holds="up to twice N rows", known_as=["shuf"]
)
def sample(
    count: Annotated[int, Argument(metavar="N", min=0, help="How many rows to keep.")],
    seed: Annotated[int | None, Option(metavar="NUMBER", help="The same seed picks the same rows.")] = None,
) -> Step:
    """Keep N rows picked at random, in their order.

    The others are rejected as IGNORE_ROW.
    """

    def run(batches: Batches, ctx: Context) -> Batches:
        lottery = _Lottery(count, seed, ctx)
        header: list[Batch] = []
        for batch in batches:
            lottery.enter(batch)
            header = [batch.take([])]
        winners = lottery.settle()
        for start in range(0, len(winners), BATCH_ROWS):
            yield Lines(winners[start : start + BATCH_ROWS])
        if not winners:
            yield from header

    return Gather(run)


class _Lottery:
    """Each row draws a ticket, and the lowest tickets win."""

    def __init__(self, count: int, seed: int | None, ctx: Context) -> None:
        self._count, self._draw, self._ctx = count, Random(seed).random, ctx
        self._lines: list[bytes] = []
        self._numbers: list[int] = []
        self._tickets: list[float] = []
        self._losing = 1.0  # no ticket from here on can win any more

    def enter(self, batch: Batch) -> None:
        tickets = [self._draw() for _ in range(len(batch))]
        hopeful = bytes(map(self._losing.__gt__, tickets))
        if batch := self._ctx.keep(batch, hopeful, _REASON):
            self._lines += batch.lines()
            self._numbers += batch.numbers
            self._tickets += compress(tickets, hopeful)
        if len(self._lines) > 2 * self._count:
            self.settle()

    def settle(self) -> list[bytes]:
        """The lines of the winners so far. The others are rejected."""
        tickets = self._tickets
        if len(tickets) > self._count:
            order = sorted(range(len(tickets)), key=tickets.__getitem__)
            self._losing = tickets[order[self._count]]
            wins = bytes(map(set(order[: self._count]).__contains__, range(len(tickets))))
            winners = self._ctx.keep(Lines(self._lines, self._numbers), wins, _REASON)
            self._lines, self._numbers = winners.lines(), list(winners.numbers)
            self._tickets = list(compress(tickets, wins))
        return self._lines
