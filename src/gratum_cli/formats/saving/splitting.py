"""`save --by`: the rows of each value, and a file name for it that any file system takes."""

import os
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, Self

from gratum_cli.engine import Batch, row_keys
from gratum_cli.engine.batches.held import (
    Held,
    Packed,
    as_batch,
    concatenated,
    for_spool,
    from_spool,
    size_of,
    taken,
)
from gratum_cli.engine.batches.holding import held_rows
from gratum_cli.engine.spool import Spool
from gratum_cli.locations import scheme_of
from gratum_cli.values import to_text

_HELD_BYTES = 2**24
_BATCH_BYTES = 2**20
_BYTES_A_ROW = 50  # for its number and its index
_PIECE_ROWS = 2000
_FEW_GROUPS = 500  # with more, the pieces are so small that they are cheaper as lines than in Arrow
NAME_BYTES = 255
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f/\\:*?"<>|%~\u202a-\u202e\u2066-\u2069]|[. ]$')
_EXTENSION = re.compile(r"(\.[^./\\]+)??(\.(gz|bz2|xz|zst))?$", re.I)
_Keys = Callable[[Batch, Sequence[str]], Iterable[Hashable]]


class Groups:
    """Rows put aside by the values of some fields, so that afterwards one file at a time is open."""

    def __init__(self, fields: Sequence[str], keys: _Keys = row_keys) -> None:
        self._fields, self._keys, self._spool = fields, keys, Spool()
        self.values: dict[Hashable, tuple[Any, ...]] = {}  # of each group, in the order that they came
        self._pieces: defaultdict[Hashable, list[int]] = defaultdict(list)
        # Of the rows that are not yet put away: their batches, their numbers, and the indexes of each group.
        self._held: list[Held] = []
        self._numbers = array("q")
        self._indexes: defaultdict[Hashable, list[int]] = defaultdict(list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def keeping(self, batches: Iterable[Batch], without: Sequence[str] = ()) -> Iterator[Batch]:
        """Pass on the rows as they are kept."""
        held_bytes = 0
        for whole in batches:
            batch = whole.remove(without) if without else whole
            keys = list(self._keys(whole, self._fields))
            if not self.values.keys() >= set(keys):
                for key, values in zip(keys, zip(*(whole.column(field).exact for field in self._fields))):
                    self.values.setdefault(key, values)
            for at, key in enumerate(keys, len(self._numbers)):
                self._indexes[key].append(at)
            self._numbers.extend(batch.numbers)
            rows = held_rows(batch) if len(self.values) <= _FEW_GROUPS else batch.lines()
            self._held.append(rows)
            held_bytes += size_of(rows) + _BYTES_A_ROW * len(rows)
            if held_bytes > _HELD_BYTES:
                self._put_away()
                held_bytes = 0
            yield batch
        self._put_away()

    def _put_away(self) -> None:
        rows = concatenated(self._held)
        size = len(rows) if isinstance(rows, Packed) else _PIECE_ROWS
        for key, indexes in self._indexes.items():
            for some in (indexes[start : start + size] for start in range(0, len(indexes), size)):
                piece = taken(self._numbers, some), for_spool(taken(rows, some))
                self._pieces[key].append(self._spool.put(piece))
        self._held, self._numbers = [], array("q")
        self._indexes.clear()

    def rows(self, key: Hashable) -> Iterator[Batch]:
        """Small pieces are joined, since a writer pays for each batch."""
        numbers, parts, size = list[int](), list[Held](), 0
        for some, piece in map(self._spool.__getitem__, self._pieces[key]):
            numbers += some
            parts.append(rows := from_spool(piece))
            if (size := size + size_of(rows)) > _BATCH_BYTES:
                yield as_batch(concatenated(parts)).numbered(numbers)
                numbers, parts, size = [], [], 0
        if parts:
            yield as_batch(concatenated(parts)).numbered(numbers)

    def named(self) -> Iterator[tuple[str, Iterator[Batch]]]:
        """Each value of the one field as text, with its rows."""
        return ((to_text(value), self.rows(key)) for key, (value,) in self.values.items())


def escaped(text: str, unsafe: re.Pattern[str]) -> str:
    return unsafe.sub(lambda found: "%" + found[0].encode().hex("%").upper(), text)


class FileNames:
    """`NAME_value.ext`, with `~2`, `~3`… where a file system could take two values for one."""

    def __init__(self, location: str) -> None:
        self._quoted = scheme_of(location).quoted
        extension = _EXTENSION.search(location)
        assert extension
        self._start, self._end = f"{location[: extension.start()]}_", extension[0]
        self._room = NAME_BYTES - len(os.fsencode(os.path.basename(self._start) + self._end + "~1000000"))
        self._uses: dict[str, int] = {}

    def new(self, value: str) -> str:
        part = escaped(value, _UNSAFE).encode()[: max(self._room, 0)].decode(errors="ignore")
        folded = unicodedata.normalize("NFD", unicodedata.normalize("NFD", part).upper().casefold())
        self._uses[folded] = uses = self._uses.get(folded, 0) + 1
        if uses > 1:
            part += f"~{uses}"
        if self._quoted:
            from urllib.parse import quote

            part = quote(part)
        return self._start + part + self._end
