"""The rows of JSON documents. Values stay raw text throughout, so that they keep their spelling."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec
from msgspec import Raw

from gratum_cli.engine.batches.repeated_keys import checked
from gratum_cli.errors import Failure, UsageError
from gratum_cli.formats.text import BLOCK_BYTES
from gratum_cli.values import MAX_ROW_BYTES, decode_shallow, encode, encode_lines, nearest, show, splits

_OBJECT, _ARRAY, _NULL = b"{[n"
_elements = msgspec.json.Decoder(list[Raw]).decode


def _compact(value: Any) -> bytes:
    return msgspec.json.format(encode(value), indent=-1)


def _kind(value: Raw) -> int:
    return memoryview(value)[0]


class Walk:
    """Follows one path through any number of documents, and knows at the end whether it led anywhere."""

    def __init__(self, path: str | None = None, include_root: bool = False) -> None:
        self.path, self.include_root = path, include_root
        self._arrived = False
        self._dead_end: tuple[str, list[str]] | None = None  # the rest of the path, and the names there

    def blocks(self, document: Raw) -> Iterator[bytes]:
        """Its rows, as compact JSON Lines."""
        if not self.path:
            return _blocks(document)
        if self.include_root and _kind(document) == _ARRAY:  # each element is a document of its own
            return chain.from_iterable(map(self.blocks, _elements(document)))
        found: list[Raw] = []
        rest = self._take(document, self.path, found)
        blocks = chain.from_iterable(map(_blocks, found))
        return _with_root(blocks, _compact(rest)) if self.include_root else blocks

    def _take(self, value: Raw, path: str, found: list[Raw]) -> Any:
        """Move what is at the path into `found`, and return the rest of the value."""
        kind = _kind(value)
        if kind == _ARRAY:
            return [self._take(element, path, found) for element in _elements(value)]
        if kind == _NULL:
            return value
        fields: dict[str, Any] = checked(bytes(value), decode_shallow(value)) if kind == _OBJECT else {}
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


def _blocks(value: Raw) -> Iterator[bytes]:
    kind = _kind(value)
    if kind == _ARRAY:
        return _element_blocks(_elements(value), len(value))
    return iter(() if kind == _NULL else [_wrapped(_lines([value]))])


def _element_blocks(elements: list[Raw], size: int) -> Iterator[bytes]:
    step, may_be_pages = max(1, BLOCK_BYTES * len(elements) // size), True
    for start in range(0, len(elements), step):
        some = elements[start : start + step]
        block = _lines(some)
        if block.count(b"\n{") + block.startswith(b"{") < len(some):
            if may_be_pages and (objects := _only_objects(elements[start:])):
                yield from _element_blocks(objects, size)
                return
            block, may_be_pages = _wrapped(block), False
        yield block


def _lines(values: list[Raw]) -> bytes:
    if max(map(len, values)) > MAX_ROW_BYTES:
        raise Failure(
            f"the JSON has a row of more than {MAX_ROW_BYTES >> 20} MiB, the limit. "
            "If the rows are inside it, name their place with --path."
        )
    return encode_lines(_elements(_compact(values)))


def _wrapped(block: bytes) -> bytes:
    lines = block.splitlines()
    return b"".join(line + b"\n" if line[0] == _OBJECT else b'{"value":%b}\n' % line for line in lines)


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


def _with_root(blocks: Iterable[bytes], root: bytes) -> Iterator[bytes]:
    for row in chain.from_iterable(map(bytes.splitlines, blocks)):
        if b'"_root"' in row and "_root" in decode_shallow(row):
            raise Failure("a row already has a field _root, which --include-root would overwrite.")
        yield b'%b%b"_root":%b}\n' % (row[:-1], b"," * (row != b"{}"), root)


def gathered(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Small blocks joined, until they make a batch."""
    some, size = [], 0
    for block in blocks:
        some.append(block)
        size += len(block)
        if size >= BLOCK_BYTES // 2:
            yield b"".join(some)
            some, size = [], 0
    if some:
        yield b"".join(some)
