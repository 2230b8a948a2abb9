"""Text in any encoding as UTF-8, in blocks of whole lines."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

from gratum_cli.engine.errors import Failure, UsageError
from gratum_cli.engine.values import MAX_ROW_BYTES, count_rare

BLOCK_BYTES = 2**20
_MAX_HEAD_BYTES = 2**23
Note = Callable[[str], None]


def check_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise UsageError(f"there is no encoding {name}. Common ones are utf-8, cp1252 and utf-16.") from error
    return codecs.lookup(name).name


def read_blocks(
    stream: BinaryIO,
    name: str,
    note: Note,
    encoding: str | None = None,
    size: int = BLOCK_BYTES,
    lines_taken: Callable[[], int] | None = None,
) -> Iterator[bytes]:
    """Valid UTF-8 with no BOM, as soon as it comes. All blocks but the last end with a line end.

    A caller that counts the lines anyway spares a pass over them with `lines_taken`.
    """

    def blocks() -> Iterator[bytes]:
        chunks = iter(partial(stream.read1, size), b"")  # type: ignore[attr-defined]
        return _whole_lines(as_utf8(chunks, name, note, encoding), name)

    # Lines are counted only for a message, so in a file that can wait until there is one.
    start = stream.tell() if stream.seekable() else None
    given = lines = 0
    try:
        for block in blocks():
            if not block.isascii():
                _check_utf8(block)
            yield block if given else block.removeprefix(codecs.BOM_UTF8)
            given += len(block)
            lines += count_lines(block) if start is None and not lines_taken else 0
    except UnicodeError as error:
        if start is not None:
            stream.seek(start)
            lines = _lines_in_first(given, blocks())
        elif lines_taken:
            lines = lines_taken()
        raise invalid_text(error, name, lines) from error


def _lines_in_first(size: int, blocks: Iterator[bytes]) -> int:
    lines = 0
    while size > 0:
        block = next(blocks)
        lines += count_lines(block[:size])
        size -= len(block)
    return lines


def _check_utf8(block: bytes) -> None:
    """In pieces that stay in the processor's cache, which is several times faster."""
    view, at = memoryview(block), 0
    try:
        while at < len(block):
            at += codecs.utf_8_decode(view[at : at + 2**15], None, at + 2**15 >= len(block))[1]
    except UnicodeDecodeError:
        block.decode()  # raises with its place in the whole block


def invalid_text(error: UnicodeError, name: str, lines_before: int) -> Failure:
    if not isinstance(error, UnicodeDecodeError):
        return Failure(f"{name}: {error}. Name another encoding with --encoding.")
    before = error.object[: error.start]
    line = lines_before + count_lines(before.replace(b"\0", b"")) + 1
    return Failure(
        f"{name}, line {line}: the byte 0x{error.object[error.start]:02x} is not valid "
        f"{'in its encoding' if error.encoding == 'charmap' else error.encoding}. "
        "Name the file's encoding with --encoding, which sources such as csv and jsonl have."
    )


def count_lines(block: bytes) -> int:
    feeds = count_rare(block, b"\n")
    return feeds + block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else feeds


def as_utf8(chunks: Iterator[bytes], name: str, note: Note, encoding: str | None) -> Iterator[bytes]:
    """UTF-8 itself is passed on unchecked."""
    if encoding is None:
        for at, head in enumerate(chunks):  # ASCII reads the same in every likely encoding
            if not head.isascii() or (not at and b"\0" in head[:4]):
                break
            yield head
        else:
            return
        while len(head) < _MAX_HEAD_BYTES and _is_cut(head) and (more := next(chunks, b"")):
            head += more
        is_wide = not at and (
            b"\0" in head[:4] or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        )
        encoding = _detect(head, is_wide, name, note)
        chunks = chain([head], chunks)
    if check_encoding(encoding) in ("utf-8", "utf-8-sig"):
        yield from chunks
    else:
        yield from map(str.encode, codecs.iterdecode(chunks, encoding))


def _is_cut(head: bytes) -> bool:
    """Whether it has less than a line, or may end in the middle of a character."""
    return head[-1] > 0x7F or not (b"\n" in head or b"\r" in head)


def _detect(head: bytes, is_wide: bool, name: str, note: Note) -> str:
    if is_wide:
        head, likely = head[: len(head) & ~1], ["utf_16", "utf_16_le", "utf_16_be"]
    elif _starts_as_utf8(head):  # what one gratum step writes for another must never depend on a guess
        return "utf-8"
    else:
        likely = ["cp1252"]
    from charset_normalizer import from_bytes

    best = from_bytes(head, cp_isolation=likely).best()
    if best is None and is_wide:
        raise Failure(f"{name} does not look like text. If it is, name its encoding with --encoding.")
    if best is None:
        return "utf-8"  # which fails, with the line
    note(f"read {name} as {check_encoding(best.encoding)}; --encoding names another")
    return best.encoding


def _starts_as_utf8(head: bytes) -> bool:
    try:
        head.decode()
    except UnicodeDecodeError as error:
        return not head[: error.start].isascii()
    return True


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
