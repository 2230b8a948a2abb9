"""What steps made of a file's rows, and which old row each new one came from.

An origin only says whose spelling to try. An editor reuses text only for equal values, so a wrong
origin can cost a quote or a space, but never a value.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from gratum_cli.engine import Batch, Context, Scan, Step
from gratum_cli.formats.csv.options import Options
from gratum_cli.values import Row, decoder_for, encode

Origins = list[int | None]


class Change:
    """Rows are turned into JSON, and followed through the steps, only for an editor that asks."""

    def __init__(self, before: list[Batch], after: list[Batch], traces: list[Callable[[], Origins]]) -> None:
        """`traces` give, for each step, the origins of its rows among those that it took."""
        self.before, self.after, self._traces = before, after, traces

    @cached_property
    def old(self) -> list[bytes]:
        return _lines(self.before)

    @cached_property
    def new(self) -> list[bytes]:
        return _lines(self.after)

    @cached_property
    def numbers(self) -> list[int]:
        """The line of each old row."""
        return [number for batch in self.before for number in batch.numbers]

    @cached_property
    def origins(self) -> Origins:
        origins = Origins(range(len(self.numbers)))
        for trace in self._traces:
            origins = [None if at is None else origins[at] for at in trace()]
        return origins

    @property
    def header(self) -> list[str]:
        """The names of the new columns, if the steps tell them."""
        return next((batch.names() for batch in self.after if batch.has_header), [])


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
        before = after = list(batches)
        self.ctx.count_read(sum(map(len, before)))
        traces: list[Callable[[], Origins]] = []
        for step in self.steps:
            taken, after = after, list(self.ctx.run([step], after))
            if isinstance(step, Scan):
                traces.append(partial(_numbered, [batch.numbers for batch in after]))
            else:
                traces.append(partial(_recognised, taken, after))
        if any(before) and not any(after) and not self.allow_empty:
            self.ctx.outputs.refuse_empty(self.name)
        return Change(before, after, traces)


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


def _numbered(batches: Iterable[Sequence[int]]) -> Origins:
    return [number - 1 for numbers in batches for number in numbers]


def _recognised(taken: list[Batch], given: list[Batch]) -> Origins:
    """After a step that does not number its rows: whole, or by the fields that were there before."""
    old, new = _lines(taken), _lines(given)
    if set(new) <= set(old):
        return matched(old, new)
    before, after = list(map(row_of, old)), list(map(row_of, new))
    names = list(set().union(*before) & set().union(*after))
    return matched(*([encode(list(map(row.get, names))) for row in rows] for rows in (before, after)))
