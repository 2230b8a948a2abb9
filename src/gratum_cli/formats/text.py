"""Text in any encoding as UTF-8, in blocks of whole lines."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

from gratum_cli.engine.errors import Failure, UsageError
from gratum_cli.engine.values import MAX_ROW_BYTES

BLOCK_BYTES = 2**19
Note = Callable[[str], None]


def check_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise UsageError(f"there is no encoding {name}. Common ones are utf-8, cp1252 and utf-16.") from error
    return codecs.lookup(name).name


def read_blocks(
    stream: BinaryIO, name: str, note: Note, encoding: str | None = None, size: int = BLOCK_BYTES
) -> Iterator[bytes]:
    """Valid UTF-8 with no BOM, as soon as it comes. All blocks but the last end with a line end."""
    chunks: Iterator[bytes] = iter(partial(stream.read1, size), b"")  # type: ignore[attr-defined]
    lines = 0  # read so far, for messages
    try:
        for at, block in enumerate(_whole_lines(_as_utf8(chunks, name, note, encoding), name)):
            if not block.isascii():
                block.decode()
            yield block if at else block.removeprefix(codecs.BOM_UTF8)
            lines += count_lines(block)
    except UnicodeDecodeError as error:
        line = lines + count_lines(error.object[: error.start]) + 1
        raise Failure(
            f"{name}, line {line}: the byte 0x{error.object[error.start]:02x} "
            f"is not valid {encoding or 'in its encoding'}. Name the file's encoding with --encoding."
        ) from error


def count_lines(block: bytes) -> int:
    feeds = block.count(b"\n")
    return feeds + block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else feeds


def _as_utf8(chunks: Iterator[bytes], name: str, note: Note, encoding: str | None) -> Iterator[bytes]:
    if encoding is None:
        head = b""
        for head in chunks:  # ASCII reads the same in every likely encoding, so it decides nothing
            if not head.isascii() or b"\0" in head[:4]:
                break
            yield head
        else:
            return
        while (
            b"\n" not in head
            and b"\r" not in head
            and len(head) < BLOCK_BYTES
            and (more := next(chunks, b""))
        ):
            head += more
        encoding = _detect(head, name, note)
        chunks = chain([head], chunks)
    if check_encoding(encoding) in ("utf-8", "utf-8-sig"):
        yield from chunks
    else:
        yield from map(str.encode, codecs.iterdecode(chunks, encoding))


def _detect(head: bytes, name: str, note: Note) -> str:
    try:  # what one gratum step writes for another must never depend on a guess
        if "\0" not in codecs.utf_8_decode(head)[0][:4]:
            return "utf-8"
    except UnicodeDecodeError as error:
        if not head[: error.start].isascii():
            return "utf-8"
    from charset_normalizer import from_bytes

    likely = ["utf_16", "utf_16_le", "utf_16_be"] if b"\0" in head else ["cp1252"]
    best = from_bytes(head[: len(head) & ~1] if b"\0" in head else head, cp_isolation=likely).best()
    if best is None:
        return "utf-8"  # which fails, with the line
    note(f"read {name} as {check_encoding(best.encoding)}; --encoding names another")
    return best.encoding


def _whole_lines(chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    held: list[bytes | memoryview] = []
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1  # a last \r may be half of \r\n
        if sum(map(len, held)) + ((chunk.find(b"\n") + 1 or end) if end else len(chunk)) > MAX_ROW_BYTES:
            raise Failure(f"{name} has a line of more than {MAX_ROW_BYTES >> 20} MiB, the limit for a row.")
        if end:
            yield b"".join([*held, memoryview(chunk)[:end]]) if held or end < len(chunk) else chunk
            held.clear()
        if end < len(chunk):
            held.append(chunk[end:])
    if held:
        yield b"".join(held)
