"""What the flat formats share: rows of any shape as columns under one header."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import Raw, ValidationError

from gratum_cli.engine import ABSENT, Batch, Column, Lines
from gratum_cli.engine.batches.decoding import flat_cells
from gratum_cli.engine.batches.remote import Remote, ask_workers
from gratum_cli.engine.spool import spooled
from gratum_cli.errors import Failure
from gratum_cli.values import splits
from gratum_cli.values.nesting import NestingError, flatten

Part = TypeVar("Part")
_SLICE_ROWS = 512
_PREVIEW_BYTES = 2**20
_HAS_FIELDS = re.compile(rb'\{\s*"').match


class Block(NamedTuple):
    """Some rows, with a column for each name that the header has so far."""

    numbers: Sequence[int]
    columns: dict[str, Column]


class Renderer(NamedTuple, Generic[Part]):
    """A format's way to write some rows. It can be pickled, and has no side effects."""

    block: Callable[[Block], Part]
    cells: Callable[[int, Iterator[tuple[Raw, ...]]], Part] | None = None  # faster, for rows of this width


class Header:
    """All fields of all rows in first-seen order, unless they are chosen."""

    def __init__(self, chosen: Sequence[str] = ()) -> None:
        self.names = dict.fromkeys(chosen)
        self.is_fixed = bool(chosen)
        self.objects: set[str] = set()  # the paths at which an object has been

    def blocks(self, batches: Iterable[Batch]) -> Iterator[Block]:
        for batch in chain.from_iterable(map(_slices, self._previewed(iter(batches)))):
            if self.is_fixed:
                batch.load(self.names)
                columns = {name: batch.column(name) for name in self.names}
            else:
                columns = self._flat_columns(batch)
                self._admit(columns)
            if batch:
                nulls = Column([ABSENT] * len(batch))
                yield Block(batch.numbers, {name: columns.get(name, nulls) for name in self.names})

    def settled(
        self, batches: Iterable[Batch], renderer: Renderer[Part]
    ) -> AbstractContextManager[Iterator[Part]]:
        """The rendered rows, as soon as the header is known."""
        if self.is_fixed:
            return nullcontext(part for batch in batches for part in self.parts(batch, renderer))
        return spooled(self._rendered(batches, renderer))

    def _rendered(self, batches: Iterable[Batch], renderer: Renderer[Part]) -> Generator[Part, None, None]:
        for batch in self._previewed(iter(batches)):
            yield from batch.made if isinstance(batch, Remote) else self.parts(batch, renderer)
            if self.names:
                ask_workers(batches, _Rendering(tuple(self.names), frozenset(self.objects), renderer))

    def parts(self, batch: Batch, renderer: Renderer[Part]) -> list[Part]:
        if renderer.cells and self.names and batch and not batch.has_header:
            with suppress(ValidationError):
                return [renderer.cells(len(self.names), flat_cells(batch.json(), batch.lines(), self.names))]
        return list(map(renderer.block, self.blocks([batch])))

    def _previewed(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """A field that starts as null may turn out to be an object, so the first rows are seen as one."""
        held, size = [], 0
        for batch in () if self.names else batches:
            held.append(batch)
            size += _PREVIEW_BYTES if batch.has_header else sum(map(len, batch.lines()))
            if size >= _PREVIEW_BYTES:
                break
        start = [batch for batch in held if not batch.has_header]
        if any(b"null" in batch.json() for batch in start):
            self._admit(self._flat_columns(Lines.concatenated(start)))
        return chain(held, batches)

    def _admit(self, columns: dict[str, Column]) -> None:
        """Add the new names. Null in place of an object makes no column, and the object's fields go there."""
        places = {name: at for at, name in enumerate(columns) if name not in self.names}
        hollow = {name for name in places if self._is_hollow(name, columns[name])}

        def place(name: str) -> list[int]:
            above = [places[parent] for parent, _ in splits(name) if parent in hollow]
            return [*(at for at in above if at < places[name]), places[name]]

        self.names |= dict.fromkeys(sorted(places.keys() - hollow, key=place))

    def _is_hollow(self, name: str, column: Column) -> bool:
        return name in self.objects and _is_null(column)

    def _flat_columns(self, batch: Batch) -> dict[str, Column]:
        columns = batch.columns()
        if not any(column.has_objects for column in columns.values()):
            return columns
        leaves = list(_leaves(columns, self.objects))
        if len(flat := dict(leaves)) == len(leaves) and all(
            self._is_hollow(name, flat[name]) for name in flat.keys() - self.names.keys()
        ):
            return flat
        # Only the rows tell in which order new names came, and whether two fields collide.
        rows = []
        for number, row in zip(batch.numbers, batch.rows()):
            try:
                rows.append(flatten(row))
            except NestingError as error:
                raise Failure(f"row {number}: {error}") from error
        return Lines.of(rows).columns()


@dataclass(frozen=True)
class _Rendering:
    """A worker renders a batch that brings nothing new, and so does not depend on the batches before it."""

    names: tuple[str, ...]
    objects: frozenset[str]
    renderer: Renderer[Any]

    def __call__(self, batch: Batch) -> Batch:
        header = Header()
        header.names, header.objects = dict.fromkeys(self.names), set(self.objects)
        parts = header.parts(batch, self.renderer)
        is_usual = len(header.names) == len(self.names) and header.objects == self.objects
        return Remote(len(batch), parts) if is_usual else batch


def _slices(batch: Batch) -> list[Batch]:
    """The cells of a few hundred rows stay in the processor's cache, which saves a third of the time."""
    if batch.has_header:
        return [batch]
    cuts = [slice(start, start + _SLICE_ROWS) for start in range(0, len(batch), _SLICE_ROWS)]
    return [Lines(batch.lines()[cut], batch.numbers[cut]) for cut in cuts]


def _is_null(column: Column) -> bool:
    return column.kinds <= {type(None)}


def _leaves(columns: dict[str, Column], objects: set[str], prefix: str = "") -> Iterator[tuple[str, Column]]:
    """What `flatten` does to a row, by column. It adds the paths of the objects to `objects`."""
    for name, column in columns.items():
        if not column.has_objects:
            yield prefix + name, column
            continue
        lines = Lines.of(column.cells).lines()
        nests = list(map(_HAS_FIELDS, lines))
        if any(nests):
            objects.add(prefix + name)
        if not all(nests):
            rest = Column([ABSENT if nested else cell for nested, cell in zip(nests, column.cells)])
            if not _is_null(rest):
                yield prefix + name, rest
            lines = [line if nested else b"{}\n" for nested, line in zip(nests, lines)]
        yield from _leaves(Lines(lines).columns(), objects, f"{prefix}{name}.")
