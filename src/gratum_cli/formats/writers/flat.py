"""What the flat formats share: rows of any shape as columns under one header."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple, TypeVar

from gratum_cli.engine.batches import Batch, Column, Lines
from gratum_cli.engine.errors import Failure
from gratum_cli.engine.nesting import NestingError, flatten
from gratum_cli.engine.values import to_text
from gratum_cli.formats.writers.spool import Spool

Part = TypeVar("Part")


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
        for batch in batches:
            if self.is_fixed:
                columns = {name: batch.column(name) for name in self.names}
            else:
                columns = _flat_columns(batch)
                self.names |= dict.fromkeys(columns)
            if batch:
                nulls = Column([None] * len(batch))
                yield Block(batch.numbers, {name: columns.get(name, nulls) for name in self.names})

    @contextmanager
    def spooled(self, batches: Iterable[Batch], render: Callable[[Block], Part]) -> Iterator[Iterator[Part]]:
        """What `render` makes of each block, once all have come."""
        with Spool() as spool:
            for block in self.blocks(batches):
                spool.put(render(block))
            yield iter(spool)

    def settled(
        self, batches: Iterable[Batch], render: Callable[[Block], Part]
    ) -> AbstractContextManager[Iterator[Part]]:
        """The same, as soon as the header is known."""
        if self.is_fixed:
            return nullcontext(map(render, self.blocks(batches)))
        return self.spooled(batches, render)


def _flat_columns(batch: Batch) -> dict[str, Column]:
    columns = batch.columns()
    if not any(b"{" in column.json and dict in column.kinds for column in columns.values()):
        return columns
    rows = []
    for number, row in zip(batch.numbers, batch.rows()):
        try:
            rows.append(flatten(row))
        except NestingError as error:
            raise Failure(f"row {number}: {error}") from error
    return Lines.of(rows).columns()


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
    return list(map(to_text, column.exact))
