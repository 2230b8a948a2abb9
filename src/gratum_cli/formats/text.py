"""Text in any encoding as UTF-8, in blocks of whole lines."""

import codecs
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, BinaryIO, Protocol

import stringzilla

from gratum_cli.engine import Batch, Context
from gratum_cli.errors import Failure, UsageError
from gratum_cli.formats.encodings import detect, first_utf8_line, starts_wide, telling_word
from gratum_cli.locations.chunks import chunks_of, stream_of
from gratum_cli.values import MAX_ROW_BYTES, show

BLOCK_BYTES = 2**20
_MAX_HEAD_BYTES = 2**23
_NOT_ASCII = bytes(range(0x80, 0x100))
Note = Callable[[str], None]


class _MixedError(UnicodeError):
    def __init__(self, lines_before: int) -> None:
        self.lines_before = lines_before  # in its block


ReadRows = Callable[[Iterator[bytes], Context, dict[Any, Any]], Generator[Batch, None, Any]]


class Divisible(Protocol):
    """The reader of a format in which workers can start in the middle of a file."""

    parses_again: bool  # rows that come back as they are cost as much as they would have here

    def first_row(self, lines: bytes) -> int:
        """Where in these lines a row probably starts."""

    def reader(self) -> ReadRows | None:
        """What a worker calls with its blocks, a context and a memo. None while it could not read them.

        It must raise for a block that is no UTF-8.
        """

    def absorb(self, report: Any) -> bool:
        """Go on as if the blocks had been read here, given what that reader returned. False if it cannot."""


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
    lines_before: Callable[[], int] = int,
) -> Iterator[bytes]:
    """Valid UTF-8 with no BOM, as soon as it comes. All blocks but the last end with a line end.

    A caller that counts the lines anyway spares a pass over them with `lines_taken`. One that starts
    in the middle of a file tells the `lines_before`.
    """

    def blocks() -> Iterator[bytes]:
        chunks = iter(partial(stream.read1, size), b"")  # type: ignore[attr-defined]
        return _whole_lines(as_utf8(chunks, name, note, encoding), name)

    # Lines are counted only for a message, so in a file that can wait until there is one.
    start = stream.tell() if stream.seekable() else None
    given = lines = 0
    try:
        for block in blocks():
            check_utf8(block)
            yield block if given else block.removeprefix(codecs.BOM_UTF8)
            given += len(block)
            lines += count_lines(block) if start is None and not lines_taken else 0
    except UnicodeError as error:
        if start is not None:
            lines = lines_before()
            stream.seek(start)
            raise _located(error, name, given, blocks(), lines) from error
        raise invalid_text(error, name, lines_taken() if lines_taken else lines) from error


def _located(error: UnicodeError, name: str, size: int, blocks: Iterator[bytes], lines: int) -> Failure:
    """By reading again the `size` bytes that came before the error."""
    try:
        while size > 0:
            block = next(blocks)
            lines += count_lines(block[:size])
            size -= len(block)
    except UnicodeError as sooner:  # the blocks may be cut elsewhere this time
        error = sooner
    return invalid_text(error, name, lines)


def check_utf8(block: bytes) -> None:
    """In pieces that stay in the processor's cache, which is several times faster."""
    if block.isascii():
        return
    view, at = memoryview(block), 0
    try:
        while at < len(block):
            at += codecs.utf_8_decode(view[at : at + 2**15], None, at + 2**15 >= len(block))[1]
    except UnicodeDecodeError:
        block.decode()  # raises with its place in the whole block


def invalid_text(error: UnicodeError, name: str, lines_before: int) -> Failure:
    if isinstance(error, _MixedError):
        line = lines_before + error.lines_before + 1
        return Failure(
            f"{name}, line {line}: this line is UTF-8, but an earlier one is not. "
            "Save all of the text as UTF-8, or name one encoding for it with --encoding."
        )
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
    feeds: int = stringzilla.count(block, b"\n")
    return feeds + block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else feeds


def as_utf8(chunks: Iterator[bytes], name: str, note: Note, encoding: str | None) -> Iterator[bytes]:
    """UTF-8 itself is passed on unchecked."""
    if encoding is not None:
        yield from _decoded(chunks, encoding)
        return
    for at, head in enumerate(chunks):  # ASCII reads the same in every likely encoding
        is_wide = not at and starts_wide(head)
        if is_wide or not head.isascii():
            break
        yield head
    else:
        return
    while len(head) < _MAX_HEAD_BYTES and _is_cut(head) and (more := next(chunks, b"")):
        head += more
    chunks = chain([head], chunks)
    if not is_wide and _starts_as_utf8(head):  # what one step writes for another must not depend on a guess
        yield from chunks
        return
    if not (encoding := detect(head[: len(head) & ~3] if is_wide else head, is_wide)):
        raise Failure(f"{name} does not look like text. If it is, name its encoding with --encoding.")
    word = telling_word(head.decode(encoding, "ignore").removeprefix("\ufeff"))
    example = f", which gives {show(word)}" if word else ""
    note(f"read {name} as {check_encoding(encoding)}{example}; --encoding names another")
    yield from _decoded(chunks if is_wide else _unmixed(_whole_lines(chunks, name)), encoding)


def _decoded(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    if check_encoding(encoding) in ("utf-8", "utf-8-sig"):
        return chunks
    return map(str.encode, codecs.iterdecode(chunks, encoding))


def _is_cut(head: bytes) -> bool:
    """Whether it has less than a line, or may end in the middle of a character."""
    return head[-1] > 0x7F or not (b"\n" in head or b"\r" in head)


def _starts_as_utf8(head: bytes) -> bool:
    try:
        codecs.utf_8_decode(head, None, len(head) < _MAX_HEAD_BYTES)
    except UnicodeDecodeError as error:
        whole_words = head[: error.start].rstrip(_NOT_ASCII)
        return head.startswith(codecs.BOM_UTF8) or first_utf8_line(whole_words) is not None
    return True


def _unmixed(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Most encodings take any bytes, so that a line of UTF-8 among them would be garbled in silence."""
    for block in blocks:
        if not block.isascii() and (line := first_utf8_line(block)) is not None:
            raise _MixedError(line)
        yield block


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


def from_charset(stream: BinaryIO, charset: str | None, name: str, note: Note) -> BinaryIO:
    """From the charset that a server names to UTF-8, unless a BOM says that the text is so already."""
    if charset is None:
        return stream
    head = stream.read(len(codecs.BOM_UTF8))
    stream = stream_of(chain([head], chunks_of(stream)))
    if head == codecs.BOM_UTF8:
        return stream
    note(f"read the text as {charset}, which its server names")
    return stream_of(read_blocks(stream, name, note, charset))
