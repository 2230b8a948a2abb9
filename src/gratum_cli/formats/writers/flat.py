"""What the flat formats share: rows of any shape as columns under one header."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from typing import NamedTuple, TypeVar

from gratum_cli.engine.batches import ABSENT, Batch, Column, Lines
from gratum_cli.engine.errors import Failure
from gratum_cli.engine.nesting import NestingError, flatten
from gratum_cli.engine.values import encode_lines, to_text
from gratum_cli.formats.writers.spool import spooled

Part = TypeVar("Part")
_SLICE_ROWS = 512
_LONG_INPUT_ROWS = 50_000
_HAS_FIELDS = re.compile(rb'\{\s*"').match


class Block(NamedTuple):
    """Some rows, with a column for each name that the header has so far."""

    numbers: Sequence[int]
    columns: dict[str, Column]


class Header:
    """All fields of all rows in first-seen order, unless they are chosen."""

    def __init__(self, chosen: Sequence[str] = ()) -> None:
        self.names = dict.fromkeys(chosen)
        self.is_fixed = bool(chosen)

    def blocks(self, batches: Iterable[Batch]) -> Iterator[Block]:
        for batch in chain.from_iterable(map(_slices, batches)):
            if self.is_fixed:
                batch.load(self.names)
                columns = {name: batch.column(name) for name in self.names}
            else:
                columns = self._flat_columns(batch)
                self.names |= dict.fromkeys(columns)
            if batch:
                nulls = Column([None] * len(batch))
                yield Block(batch.numbers, {name: columns.get(name, nulls) for name in self.names})

    def settled(
        self, batches: Iterable[Batch], render: Callable[[Block], Part]
    ) -> AbstractContextManager[Iterator[Part]]:
        """What `render` makes of each block, as soon as the header is known. It must have no side effects."""
        if self.is_fixed:
            return nullcontext(map(render, self.blocks(batches)))
        return spooled(self._rendered(iter(batches), render))

    def _rendered(
        self, batches: Iterator[Batch], render: Callable[[Block], Part]
    ) -> Generator[Part, None, None]:
        json_rows = 0  # taking them apart is most of the work
        for batch in batches:
            yield from map(render, self.blocks([batch]))
            json_rows += len(batch) if isinstance(batch, Lines) else 0
            if json_rows > _LONG_INPUT_ROWS:
                from gratum_cli.formats.writers.partner import shared

                yield from shared(batches, self, render)

    def _flat_columns(self, batch: Batch) -> dict[str, Column]:
        columns = batch.columns()
        if not any(map(_has_objects, columns.values())):
            return columns
        leaves = list(_leaves(columns))
        if len(flat := dict(leaves)) == len(leaves) and flat.keys() <= self.names.keys():
            return flat
        # Only the rows tell in which order new names came, and whether two fields collide.
        rows = []
        for number, row in zip(batch.numbers, batch.rows()):
            try:
                rows.append(flatten(row))
            except NestingError as error:
                raise Failure(f"row {number}: {error}") from error
        return Lines.of(rows).columns()


def _slices(batch: Batch) -> list[Batch]:
    """The cells of a few hundred rows stay in the processor's cache, which saves a third of the time."""
    if not isinstance(batch, Lines):
        return [batch]
    cuts = [slice(start, start + _SLICE_ROWS) for start in range(0, len(batch), _SLICE_ROWS)]
    return [Lines(batch.lines()[cut], batch.numbers[cut]) for cut in cuts]


def in_arrow(column: Column) -> bool:
    """Whether it is an `ArrowColumn`. Importing that class would load Arrow for small inputs too."""
    return hasattr(type(column), "array")


def _has_objects(column: Column) -> bool:
    if in_arrow(column):
        from gratum_cli.engine.batches.arrow import TextColumn

        if isinstance(column, TextColumn):
            return False
    json = column.json
    return b"{" in json and (json.startswith(b"[{") or (b",{" in json and dict in column.kinds))


def _leaves(columns: dict[str, Column], prefix: str = "") -> Iterator[tuple[str, Column]]:
    """What `flatten` does to a row, by column."""
    for name, column in columns.items():
        if not _has_objects(column):
            yield prefix + name, column
            continue
        lines = Lines.of(column.cells).lines()
        nests = list(map(_HAS_FIELDS, lines))
        if not all(nests):
            rest = Column([ABSENT if nested else cell for nested, cell in zip(nests, column.cells)])
            if 1 in rest.present:
                yield prefix + name, rest
            lines = [line if nested else b"{}\n" for nested, line in zip(nests, lines)]
        yield from _leaves(Lines(lines).columns(), f"{prefix}{name}.")


def has_no_text(column: Column) -> bool:
    """Whether it holds only numbers, booleans and nulls. This decodes nothing."""
    json = column.json
    return b'"' not in json and b"{" not in json and json.find(b"[", 1) < 0


def texts(column: Column) -> list[str]:
    """Each value as `to_text` gives it."""
    if has_no_text(column):
        return column.json[1:-1].decode().replace("null", "").split(",")
    if column.kinds == {str}:
        return column.values
    if column.kinds == {str, type(None)}:
        return [value or "" for value in column.values]
    if column.kinds == {list}:
        return encode_lines(column.exact).decode().split("\n")[:-1]
    return list(map(to_text, column.exact))
