"""The two shapes of a joined row. Right rows are held as JSON, and named by their index."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gratum_cli.engine import fields as paths
from gratum_cli.engine.batches import BATCH_ROWS, Batch, Lines, Table, splicing
from gratum_cli.engine.values import Row

NO_ROW = -1  # the index of a last right row, which stands for no match
_SUFFIX = "_right"
_MOST_SEARCHES = 8


class Paired:
    """`{"left": …, "right": …}`."""

    def __init__(self) -> None:
        self._rights = [b"null"]

    def hold(self, right: Batch) -> None:
        self._rights[-1:-1] = map(bytes.strip, right.lines())

    def spans(self, left: Batch) -> Iterator[Batch]:
        yield left

    def joined(self, left: Batch, rights: list[int]) -> Batch:
        if not left:
            return Table({"left": [], "right": []})
        return Lines(self._pairs(map(bytes.strip, left.lines()), rights)).numbered(left.numbers, left.origin)

    def alone(self, rights: list[int]) -> Batch:
        return Lines(self._pairs([b"null"] * len(rights), rights))

    def _pairs(self, lefts: Iterable[bytes], rights: list[int]) -> list[bytes]:
        return [b'{"left":%b,"right":%b}\n' % (row, self._rights[at]) for row, at in zip(lefts, rights)]


class Merged:
    """The left row, then the right row's fields but for its key."""

    def __init__(self, keys: Sequence[str], right_keys: Sequence[str], pads_left: bool) -> None:
        self._keys, self._right_keys, self._pads_left = keys, right_keys, pads_left
        self._rights: list[bytes] = []
        self._names: dict[str, str] = {}  # of each right field, in joined rows
        self._left_names: dict[str, None] = {}
        self._tails: list[bytes] = []  # what each right row puts in place of a left row's closing brace

    def hold(self, right: Batch) -> None:
        self._rights += right.lines()
        if new := [
            name for name in right.columns() if name not in self._names and name not in self._right_keys
        ]:
            self._names = self._free_names([*self._names, *new])

    def spans(self, left: Batch) -> Iterator[Batch]:
        """The batch, cut before each row that takes a right field's name. Join a span before the next."""
        if not (left and (self._pads_left or isinstance(left, Table) or self._may_clash(left))):
            yield left
            return
        columns = left.columns().items()
        firsts = {
            name: max(0, column.present.find(1)) for name, column in columns if name not in self._left_names
        }
        start = 0
        for name, first in firsts.items():
            if name in self._names.values() and first > start:
                yield left.take(range(start, first))
                start = first
            self._left_names[name] = None
            if name in self._names.values():
                self._names, self._tails = self._free_names(list(self._names)), []
        yield left.take(range(start, len(left))) if start else left

    def joined(self, left: Batch, rights: list[int]) -> Batch:
        if not left:  # a header, whose names do not last: a shell pipe would not know them
            names = self._free_names(list(self._names), left.columns()).values()
            return (
                Table({name: [] for name in (*left.columns(), *names)}) if isinstance(left, Table) else left
            )
        if not self._names:
            return left
        self._tails = self._tails or list(self._make_tails())
        lines = splicing.appended(left.lines(), list(map(self._tails.__getitem__, rights)))
        return Lines(lines, left.numbers, left.origin)

    def alone(self, rights: list[int]) -> Batch:
        right = Lines(list(map(self._rights.__getitem__, rights)))
        keys = zip(*(right.column(field).cells for field in self._right_keys))
        return self.joined(Lines.of(map(self._blank_left, keys)), rights)

    def _blank_left(self, key: Iterable[Any]) -> Row:
        """Nulls, and the key where the left rows have it."""
        row: Row = dict(self._left_names)
        for field, cell in zip(self._keys, key):
            if field not in row and (found := [split for split in paths.splits(field) if split[0] in row]):
                holder, (parent, rest) = row, found[0]
                for name in (parent, *rest.split(".")[:-1]):
                    holder[name] = holder = holder.get(name) or {}
            paths.put(row, field, cell)
        return row

    def _make_tails(self) -> Iterator[bytes]:
        rows = [*self._rights, b"{}\n"]
        for start in range(0, len(rows), BATCH_ROWS):
            right = Lines(rows[start : start + BATCH_ROWS])
            right.load(self._names)
            yield from splicing.tails(
                {name: right.named(field) for field, name in self._names.items()}, len(right)
            )

    def _may_clash(self, left: Batch) -> bool:
        """Whether these lines may have a name that a right field has, or would get next."""
        names = [name + suffix for name in self._names.values() for suffix in ("", _SUFFIX)]
        if len(self._names) > _MOST_SEARCHES:
            return True
        left.load(names)
        return any(1 in left.named(name).present for name in names if name not in self._left_names)

    def _free_names(self, fields: list[str], header: Iterable[str] = ()) -> dict[str, str]:
        taken = {*self._keys, *self._left_names, *header}
        names, used = {}, {*taken, *fields}
        for field in fields:
            name = field
            while field in taken and name in used:
                name += _SUFFIX
            names[field] = name
            used.add(name)
        return names
