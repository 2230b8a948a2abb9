"""Steps that keep some of the rows and reject the others: the first, the last, a sample, one of each key."""

import sys
from collections import Counter, deque
from collections.abc import Sequence
from itertools import compress, repeat
from random import Random
from typing import Any

import msgspec

from gratum_cli.engine.batches import BATCH_ROWS, Batch, Lines
from gratum_cli.engine.batches.comparing import column_keys, row_keys
from gratum_cli.engine.batches.sparse import gapless_columns, is_sparse
from gratum_cli.engine.rejections import DUPLICATE
from gratum_cli.engine.spool import Spool
from gratum_cli.engine.step import Batches, Context, Gather, Scan, Step
from gratum_cli.values import encode


def first_rows(count: int | None, skip: int, fields: Sequence[str], halts: bool) -> Step:
    """`count` rows of each group, or all, after `skip`. With no groups it can stop reading, if it `halts`."""
    last = sys.maxsize if count is None else skip + count
    reason = f"among the first {skip} rows" if count is None else f"not among rows {skip + 1} to {last}"
    seen: Counter[Any] = Counter()

    def each(batch: Batch, ctx: Context) -> Batch:
        if fields:
            ranks: Any = []
            for group in row_keys(batch, fields):
                seen[group] = rank = seen.get(group, 0) + 1
                ranks.append(rank)
        else:
            ranks = range(seen[None] + 1, seen[None] + len(batch) + 1)
            seen[None] += len(batch)
        return ctx.keep(batch, [skip < rank <= last for rank in ranks], reason)

    def halting(batches: Batches, ctx: Context) -> Batches:
        for batch in batches:
            wanted = min(len(batch), last - seen[None])
            ctx.count_read(wanted - len(batch))  # the rest of the batch does not count as read
            yield each(batch.take(range(wanted)), ctx)
            if seen[None] == last:
                return

    return Scan(each, needs=fields) if fields or count is None or not halts else Gather(halting)


def last_rows(count: int, batches: Batches, ctx: Context) -> Batches:
    reason = f"not among the last {count} rows"
    held: deque[Batch] = deque()
    surplus = -count
    for batch in batches:
        if 0 < len(batch) < count:  # copied, or it may keep alive the rows that a filter dropped
            held.append(Lines(batch.lines()).numbered(batch.numbers, batch.origin))
        elif batch or not held:  # an empty one is only good for its header
            held.append(batch)
        surplus += len(batch)
        while len(held) > 1 and surplus >= len(held[0]):
            oldest = held.popleft()
            surplus -= len(oldest)
            ctx.keep(oldest, bytes(len(oldest)), reason)
    if held:
        held[0] = ctx.keep(held[0], [index >= surplus for index in range(len(held[0]))], reason)
    yield from held


def sampled_rows(count: int, seed: int | None, batches: Batches, ctx: Context) -> Batches:
    """Each row gets a random number, and the rows with the lowest are the sample."""
    reason, draw = "not in the sample", Random(seed).random
    lines: list[bytes] = []
    numbers: list[int] = []
    draws: list[float] = []
    cutoff = 1.0  # a row that draws this or more cannot be in the sample

    def shrink() -> None:
        nonlocal lines, numbers, draws, cutoff
        order = sorted(range(len(draws)), key=draws.__getitem__)
        cutoff = draws[order[count]]
        lowest = bytes(map(set(order[:count]).__contains__, range(len(draws))))
        kept = ctx.keep(Lines(lines, numbers), lowest, reason)
        lines, numbers, draws = kept.lines(), list(kept.numbers), list(compress(draws, lowest))

    header: list[Batch] = []
    for batch in batches:
        header, drawn = [batch.take([])], [draw() for _ in range(len(batch))]
        low = bytes(map(cutoff.__gt__, drawn))
        if candidates := ctx.keep(batch, low, reason):
            lines += candidates.lines()
            numbers += candidates.numbers
            draws += compress(drawn, low)
        if len(lines) > 2 * count:
            shrink()
    if len(lines) > count:
        shrink()
    yield from [Lines(lines[at : at + BATCH_ROWS]) for at in range(0, len(lines), BATCH_ROWS)] or header


def unique_rows(fields: Sequence[str]) -> Step:
    """The first row of each key. With no fields, the whole row is the key."""
    reason = f"an earlier row has the same {', '.join(fields) or 'values'}"
    seen: set[Any] = set()
    numbers: dict[str, int] = {}

    def each(batch: Batch, ctx: Context) -> Batch:
        found = row_keys(batch, fields) if fields else _whole_row_keys(batch, numbers)
        fresh = [key not in seen and not seen.add(key) for key in found]  # type: ignore[func-returns-value]
        return ctx.keep(batch, fresh, reason, DUPLICATE)

    return Scan(each, needs=fields)


def last_unique_rows(fields: Sequence[str]) -> Step:
    """The last row of each key, in the place where it stood. The rows wait on disk meanwhile."""
    reason = f"a later row has the same {', '.join(fields) or 'values'}"

    def work(batches: Batches, ctx: Context) -> Batches:
        last: dict[Any, int] = {}
        numbers: dict[str, int] = {}
        total = 0
        with Spool() as spool:
            for batch in batches:
                found = row_keys(batch, fields) if fields else _whole_row_keys(batch, numbers)
                last.update(zip(found, range(total, total + len(batch))))
                total += len(batch)
                spool.put(batch)
            kept, start = bytearray(total), 0
            for index in last.values():
                kept[index] = True
            for batch in spool:
                yield ctx.keep(batch, kept[start : start + len(batch)], reason, DUPLICATE)
                start += len(batch)

    return Gather(work, needs=fields)


def _whole_row_keys(batch: Batch, numbers: dict[str, int]) -> list[bytes]:
    """The keys of the fields that are not blank, as compact JSON under each name's number."""
    if is_sparse(batch):
        rows = batch.raw_rows()
        found = {
            name: (numbers.setdefault(name, len(numbers)), iter(column_keys(column)))
            for name, column in gapless_columns(rows).items()
        }
        pairs = ([(at, next(keys)) for at, keys in map(found.__getitem__, row)] for row in rows)
        return [encode({f"f{at}": key for at, key in sorted(row) if key is not None}) for row in pairs]
    columns = {numbers.setdefault(name, len(numbers)): column for name, column in batch.columns().items()}
    order = sorted(columns)
    record = msgspec.defstruct("Key", [(f"f{at}", Any, None) for at in order], omit_defaults=True, gc=False)
    keys = [column_keys(columns[at]) for at in order]
    return list(map(encode, map(record, *keys) if keys else repeat({}, len(batch))))
