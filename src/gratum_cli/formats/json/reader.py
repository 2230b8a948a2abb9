"""JSON documents: one in a file, or several after each other."""

import codecs
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

import msgspec
from msgspec import Raw

from gratum_cli import ending
from gratum_cli.engine import Batch, Context
from gratum_cli.errors import Failure, UsageError
from gratum_cli.formats.json.lines import half_character, parse_blocks, syntax_fault
from gratum_cli.formats.json.rows import Walk, gathered
from gratum_cli.formats.text import as_utf8, check_encoding, count_lines, invalid_text
from gratum_cli.locations.chunks import chunks_of, limited, spooled
from gratum_cli.values import MAX_DEPTH


@dataclass(frozen=True)
class Options:
    path: str | None = None
    include_root: bool = False
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.include_root and not self.path:
            raise UsageError(
                "--include-root needs --path: without one, nothing of the document is left over."
            )
        if self.encoding is not None:
            check_encoding(self.encoding)


def read(stream: BinaryIO, name: str, ctx: Context, options: Options | None = None) -> Iterator[Batch]:
    options = options or Options()
    walk = Walk(options.path, options.include_root)
    try:
        documents = _documents(_load(stream, name, ctx, options.encoding), name)
        blocks = chain.from_iterable(map(walk.blocks, documents))
        yield from parse_blocks(gathered(blocks), ctx, ctx.reading.wanted)
    except RecursionError as error:
        raise Failure(f"{name} is nested more than {MAX_DEPTH} levels deep, the limit.") from error
    if not ctx.missing_ok:
        walk.check(name)


def _load(stream: BinaryIO, name: str, ctx: Context, encoding: str | None) -> bytes:
    """By way of a file, so that one that is too large is refused before it takes any memory."""
    with spooled(limited(_valid_utf8(stream, name, ctx, encoding), name)) as file:
        has_bom, size = file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8, file.seek(0, os.SEEK_END)
        file.seek(len(codecs.BOM_UTF8) * has_bom)
        text = file.read(size)
    for code, signal in ending.INLINE.items():
        if signal in text[-100:].rpartition(b"}")[2]:
            ctx.inputs.upstream_ended(code)
    return text


def _valid_utf8(stream: BinaryIO, name: str, ctx: Context, encoding: str | None) -> Iterator[bytes]:
    check, lines = codecs.getincrementaldecoder("utf-8")().decode, 0
    try:
        for chunk in as_utf8(chunks_of(stream), name, ctx.note, encoding):
            check(chunk)
            lines += count_lines(chunk)
            yield chunk
    except UnicodeError as error:
        raise invalid_text(error, name, lines) from error


def _documents(text: bytes, name: str) -> list[Raw]:
    try:
        return msgspec.json.Decoder(Raw).decode_lines(text)
    except msgspec.DecodeError as error:
        if half := half_character(text):
            raise Failure(f"{name}, line {count_lines(text[: half[0]]) + 1}: the JSON {half[1]}.") from error
        if not (fault := syntax_fault(text, error)):
            raise Failure(f"{name} is cut off: its JSON ends before all of it is closed.") from error
        at, cause = fault
        raise Failure(f"{name}, line {count_lines(text[:at]) + 1}: this is not JSON: {cause}") from error
