"""The rows of JSON documents. Values stay raw text throughout, so that they keep their spelling."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import msgspec
from msgspec import Raw

from gratum_cli.engine.errors import Failure, UsageError
from gratum_cli.engine.fields import nearest, splits
from gratum_cli.engine.values import MAX_ROW_BYTES, encode, show
from gratum_cli.formats.text import BLOCK_BYTES

_OBJECT, _ARRAY, _NULL = b"{[n"
_fields = msgspec.json.Decoder(dict[str, Raw]).decode
_elements = msgspec.json.Decoder(list[Raw]).decode
_compact = partial(msgspec.json.format, indent=-1)


def _kind(value: Raw) -> int:
    return memoryview(value)[0]


class Walk:
    """Follows one path through any number of documents, and knows at the end whether it led anywhere."""

    def __init__(self, path: str | None = None, include_root: bool = False) -> None:
        self.path, self.include_root = path, include_root
        self._arrived = False
        self._dead_end: tuple[str, list[str]] | None = None  # the rest of the path, and the names there

    def rows(self, document: Raw) -> Iterator[bytes]:
        """Each as one compact object."""
        if not self.path:
            return _rows([document])
        if self.include_root and _kind(document) == _ARRAY:  # each element is a document of its own
            return (row for element in _elements(document) for row in self.rows(element))
        found: list[Raw] = []
        rest = self._take(document, self.path, found)
        return _with_root(_rows(found), _compact(encode(rest))) if self.include_root else _rows(found)

    def _take(self, value: Raw, path: str, found: list[Raw]) -> Any:
        """Move what is at the path into `found`, and return the rest of the value."""
        kind = _kind(value)
        if kind == _ARRAY:
            return [self._take(element, path, found) for element in _elements(value)]
        if kind == _NULL:
            return value
        fields: dict[str, Any] = _fields(value) if kind == _OBJECT else {}
        if path in fields:
            self._arrived = True
            found.append(fields.pop(path))
        elif steps := [(name, rest) for name, rest in splits(path) if name in fields]:
            for name, rest in steps:
                fields[name] = self._take(fields[name], rest, found)
        elif not (self._dead_end and self._dead_end[1]):
            self._dead_end = path, list(fields)
        return fields if kind == _OBJECT else value

    def check(self, name: str) -> None:
        """A path that no document had is a misspelt name, not an empty result."""
        if self._arrived or not self._dead_end:
            return
        rest, names = self._dead_end
        step = rest.partition(".")[0]
        if near := nearest(step, names):
            hint = f"Did you mean {show(near)} for {show(step)}?"
        elif names:
            hint = f"In place of {show(step)} there is {', '.join(names[:8])}{', …' * (len(names) > 8)}."
        else:
            hint = f"There are no fields where {show(step)} should be."
        raise UsageError(f"{name} has nothing at --path {self.path}. {hint} (--missing-ok allows this.)")


def _rows(values: Iterable[Raw]) -> Iterator[bytes]:
    for value in values:
        kind = _kind(value)
        if kind == _NULL:
            continue
        elements = _elements(value) if kind == _ARRAY else [value]
        if kind == _ARRAY and _ARRAY in map(_kind, elements):
            elements = _only_objects(elements) or elements
        for row in map(_compact, elements):
            yield row if row[0] == _OBJECT else b'{"value":%b}' % row


def _only_objects(elements: list[Raw]) -> list[Raw] | None:
    """The objects in arrays of arrays, such as pages of results, if they hold nothing else."""
    objects: list[Raw] = []
    for element in elements:
        if _kind(element) == _OBJECT:
            objects.append(element)
        elif _kind(element) == _ARRAY and (inner := _only_objects(_elements(element))) is not None:
            objects += inner
        else:
            return None
    return objects


def _with_root(rows: Iterable[bytes], root: bytes) -> Iterator[bytes]:
    for row in rows:
        if b'"_root"' in row and "_root" in _fields(row):
            raise Failure("a row already has a field _root, which --include-root would overwrite.")
        yield b'%b%b"_root":%b}' % (row[:-1], b"," * (row != b"{}"), root)


def in_groups(rows: Iterable[bytes], name: str) -> Iterator[list[bytes]]:
    """As many rows as make a batch."""
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += len(row)
        if size >= BLOCK_BYTES:
            if len(row) > MAX_ROW_BYTES:
                raise Failure(
                    f"{name} has a row of more than {MAX_ROW_BYTES >> 20} MiB, the limit. "
                    "If the rows are inside it, name their place with --path."
                )
            yield group
            group, size = [], 0
    if group:
        yield group
