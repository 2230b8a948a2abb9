"""What steps made of a file's rows, and which old row each new one came from.

An origin only says whose spelling to try. An editor reuses text only for equal values, so a wrong
origin can cost a quote or a space, but never a value.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gratum_cli.engine import Batch, Context, Scan, Step
from gratum_cli.formats.csv.options import Options
from gratum_cli.values import Row, decoder_for, encode

Origins = list[int | None]


class Change(NamedTuple):
    old: list[bytes]  # the rows as JSON
    numbers: list[int]  # the line of each
    new: list[bytes]
    origins: Origins  # for each new row
    header: list[str]  # where no row is left, the names of the columns, if the steps tell them


@dataclass
class Editing:
    """What an editor is given, beside the text."""

    name: str
    ctx: Context
    steps: Sequence[Step]
    csv: Options
    path: str | None
    allow_empty: bool

    def change(self, batches: Iterable[Batch]) -> Change:
        """The steps run one at a time, so that rows can be followed through each."""
        batches = list(batches)
        old, numbers = _lines(batches), [number for batch in batches for number in batch.numbers]
        self.ctx.count_read(len(old))
        lines, origins = old, Origins(range(len(old)))
        for step in self.steps:
            batches = list(self.ctx.run([step], batches))
            taken, lines = lines, _lines(batches)
            found = _numbered(batches) if isinstance(step, Scan) else _recognised(taken, lines)
            origins = [None if at is None else origins[at] for at in found]
        if old and not lines and not self.allow_empty:
            self.ctx.outputs.refuse_empty(self.name)
        header = next((batch.names() for batch in batches if batch.has_header and not lines), [])
        return Change(old, numbers, lines, origins, header)


def row_of(line: bytes) -> Row:
    row: Row = decoder_for(line)(line)
    return row


def same(one: Any, other: Any) -> bool:
    """In spelling too: 1, 1.0 and true all differ."""
    return encode(one) == encode(other)


def matched(old: Sequence[Hashable], new: Sequence[Hashable]) -> Origins:
    """For each new item an equal old one. Those left over pair up in order, if they are as many."""
    places = defaultdict[Hashable, deque[int]](deque)
    for at, item in enumerate(old):
        places[item].append(at)
    origins = [places[item].popleft() if places[item] else None for item in new]
    if len(old) != len(new):
        return origins
    left = iter(sorted(at for unused in places.values() for at in unused))
    return [next(left) if origin is None else origin for origin in origins]


def _lines(batches: Iterable[Batch]) -> list[bytes]:
    return [line for batch in batches if batch for line in batch.lines()]


def _numbered(batches: Iterable[Batch]) -> Origins:
    return [number - 1 for batch in batches for number in batch.numbers]


def _recognised(old: list[bytes], new: list[bytes]) -> Origins:
    """After a step that does not number its rows: whole, or by the fields that were there before."""
    if set(new) <= set(old):
        return matched(old, new)
    before, after = list(map(row_of, old)), list(map(row_of, new))
    names = list(set().union(*before) & set().union(*after))
    return matched(*([encode(list(map(row.get, names))) for row in rows] for rows in (before, after)))
