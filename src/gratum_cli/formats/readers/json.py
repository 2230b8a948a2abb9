"""JSON documents: one in a file, or several after each other."""

import codecs
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, BinaryIO

import msgspec
from msgspec import Raw

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.context import Context
from gratum_cli.engine.errors import Failure
from gratum_cli.engine.values import MAX_DEPTH, MAX_ROW_BYTES, Row, decode, encode
from gratum_cli.formats.json_lines import parse_blocks
from gratum_cli.formats.readers.json_rows import Walk
from gratum_cli.formats.text import BLOCK_BYTES, _as_utf8
from gratum_cli.locations.chunks import chunks_of, limited, spooled


@dataclass(frozen=True)
class Options:
    path: str | None = None
    include_root: bool = False
    encoding: str | None = None


def rows_of(
    document: Any, path: str | None, name: str = "the document", missing_ok: bool = False
) -> list[Row]:
    """The rows of a decoded document. A path that it does not have is a UsageError."""
    walk = Walk(path)
    rows = list(map(decode, walk.rows(Raw(encode(document)))))
    if not missing_ok:
        walk.check(name)
    return rows


def read(stream: BinaryIO, name: str, ctx: Context, options: Options | None = None) -> Iterator[Batch]:
    options = options or Options()
    walk = Walk(options.path, options.include_root)
    try:
        documents = _documents(_load(stream, name, ctx, options.encoding), name)
        rows = chain.from_iterable(map(walk.rows, documents))
        yield from parse_blocks(_blocks(rows, name), ctx, ctx.wanted)
    except RecursionError as error:
        raise Failure(f"{name} is nested more than {MAX_DEPTH} levels deep, the limit.") from error
    if not ctx.settings.missing_ok:
        walk.check(name)


def _load(stream: BinaryIO, name: str, ctx: Context, encoding: str | None) -> bytes:
    """By way of a file, so that one that is too large is refused before it takes any memory."""
    with spooled(limited(_as_utf8(chunks_of(stream), name, ctx.note, encoding), name)) as file:
        return file.read().removeprefix(codecs.BOM_UTF8)


def _documents(text: bytes, name: str) -> list[Raw]:
    return msgspec.json.Decoder(Raw).decode_lines(text)


def _blocks(rows: Iterable[bytes], name: str) -> Iterator[bytes]:
    block, size = [], 0
    for row in rows:
        block.append(row)
        size += len(row)
        if size >= BLOCK_BYTES:
            if len(row) > MAX_ROW_BYTES:
                raise Failure(
                    f"{name} has a row of more than {MAX_ROW_BYTES >> 20} MiB, the limit. "
                    "If the rows are inside it, name their place with --path."
                )
            yield b"\n".join(block)
            block, size = [], 0
    if block:
        yield b"\n".join(block)
