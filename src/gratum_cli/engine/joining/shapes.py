"""The two shapes of a joined row. Right rows are named by their index."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from gratum_cli.engine.batches import Batch, Lines, Table
from gratum_cli.engine.joining.other_rows import OtherRows
from gratum_cli.engine.passing import forgets
from gratum_cli.errors import Failure
from gratum_cli.values import Row, show
from gratum_cli.values import fields as paths
from gratum_cli.values.data_types import Types

_SUFFIX = "_right"
_MOST_SEARCHES = 8


class Paired:
    """`{"left": …, "right": …}`."""

    def __init__(self) -> None:
        self._rights = [b"null"]

    types = staticmethod(forgets)

    def hold(self, right: Batch) -> None:
        self._rights[-1:-1] = map(bytes.strip, right.lines())

    def see(self, left: Batch) -> None:
        """Nested rows cannot clash."""

    def sizes(self, rights: list[int]) -> Iterator[int]:
        return map(len, map(self._rights.__getitem__, rights))

    sizes_alone = sizes

    def joined(self, left: Batch, rights: list[int]) -> Batch:
        if not left:
            return Table({"left": [], "right": []})
        return left.with_lines(self._pairs(map(bytes.strip, left.lines()), rights))

    def alone(self, rights: list[int]) -> Batch:
        return Lines(self._pairs([b"null"] * len(rights), rights))

    def _pairs(self, lefts: Iterable[bytes], rights: list[int]) -> list[bytes]:
        return [b'{"left":%b,"right":%b}\n' % (row, self._rights[at]) for row, at in zip(lefts, rights)]


class Merged:
    """The left row, then the right row's fields but for its key."""

    def __init__(
        self, keys: Sequence[str], right_keys: Sequence[str], prefix: str | None, pads_left: bool
    ) -> None:
        self._keys, self._right_keys, self._prefix, self._pads_left = keys, right_keys, prefix, pads_left
        self._rights = OtherRows()
        self._names: dict[str, str] = {}  # of each right field, in joined rows
        self._left_names: dict[str, None] = {}
        self._tails: list[bytes] = []  # what each right row puts in place of a left row's closing brace
        self._gave_rows = False

    def types(self, left: Types, nested: Sequence[Types]) -> Types:
        joined = {new: right[old] for right in nested for old, new in self._names.items() if old in right}
        return {**left, **joined}

    def hold(self, right: Batch) -> None:
        self._rights.add(right)
        if new := [n for n in right.names() if n not in self._names and n not in self._right_keys]:
            self._name([*self._names, *new])

    def see(self, left: Batch) -> None:
        """Learn the names of left rows, or of a header, before any of them is joined."""
        if self._gave_rows and not self._pads_left and not self._may_clash(left):
            return
        self._left_names |= dict.fromkeys(left.names())
        if clashes := [name for name in self._names.values() if name in self._left_names]:
            if self._gave_rows and self._prefix is None:
                row = left.numbers[left.named(clashes[0]).present.index(1)] if left else None
                raise Failure(
                    f"{f'row {row}' if row else 'a later header'} has the field {show(clashes[0])}, but the "
                    "rows before it got that name from the other rows. Keep them apart with --prefix right_."
                )
            self._name(list(self._names))

    def sizes(self, rights: list[int]) -> Iterator[int]:
        """About how many bytes each of these right rows adds to a left row."""
        return map(self._sizes.__getitem__, rights)

    @cached_property
    def _sizes(self) -> list[int]:
        return list(map(_padding(self._names.values()).__add__, self._rights.sizes))

    def sizes_alone(self, rights: list[int]) -> Iterator[int]:
        return map(_padding(self._left_names).__add__, self.sizes(rights))

    def joined(self, left: Batch, rights: list[int]) -> Batch:
        if not left and left.has_header:
            return Table({name: [] for name in (*left.names(), *self._names.values())})
        if not (left and self._names):
            return left
        self._gave_rows = True
        if left.has_header and not self._rights.may_nest:
            columns = self._rights.columns(list(self._names), rights, left.in_arrow(left.names()))
            return left.appended(dict(zip(self._names.values(), columns)))
        self._tails = self._tails or self._rights.tails(self._names)
        return left.extended(list(map(self._tails.__getitem__, rights)))

    def alone(self, rights: list[int]) -> Batch:
        right = self._rights.take(rights)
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

    def _may_clash(self, left: Batch) -> bool:
        """Looking for a few names is cheaper than listing all that these rows have."""
        return left.has_header or len(self._names) > _MOST_SEARCHES or left.has_any(self._names.values())

    def _name(self, fields: list[str]) -> None:
        """Give each right field a name that the left rows do not have."""
        taken = {*self._keys, *self._left_names}
        self._names, self._tails, used = {}, [], {*taken, *fields}
        for field in fields:
            name = (self._prefix or "") + field
            if self._prefix is not None and name in taken:
                raise Failure(f"both sides have the field {show(name)}. Give another --prefix.")
            while self._prefix is None and field in taken and name in used:
                name += _SUFFIX
            self._names[field] = name
            used.add(name)


def _padding(names: Iterable[str]) -> int:
    return sum(len(name) + len(',"":null') for name in names)
