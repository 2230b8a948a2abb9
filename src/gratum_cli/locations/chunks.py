"""Between streams, chunks of bytes and files that can seek."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO, cast

from gratum_cli.errors import Failure

CHUNK_BYTES = 2**19
MAX_HELD_BYTES = 2**30  # of a workbook or a JSON document, once unpacked


def chunks_of(stream: BinaryIO, size: int = CHUNK_BYTES) -> Iterator[bytes]:
    """The bytes as soon as they come."""
    return iter(partial(stream.read1, size), b"")  # type: ignore[attr-defined]


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(rest))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count


def stream_of(chunks: Iterable[bytes]) -> BinaryIO:
    return cast(BinaryIO, io.BufferedReader(_Chunks(chunks)))


class Ranged(io.BufferedReader):
    """A stream from a server that can also `fetch` the bytes between any two positions."""

    def __init__(self, chunks: Iterable[bytes], size: int, fetch: Callable[[int, int], bytes]) -> None:
        super().__init__(_Chunks(chunks))
        self.size, self.fetch = size, fetch


class _Ranges(io.RawIOBase):
    def __init__(self, source: Ranged) -> None:
        self._source, self._position = source, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._source.size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self._source.size if size < 0 else min(start + size, self._source.size)
        data = self._source.fetch(start, end) if start < end else b""
        self._position += len(data)
        return data


def as_seekable(stream: BinaryIO, name: str) -> BinaryIO:
    """Like `as_file`, but what a server gives by ranges is fetched only as it is read."""
    return cast(BinaryIO, _Ranges(stream)) if isinstance(stream, Ranged) else as_file(stream, name)


def spooled(chunks: Iterable[bytes]) -> BinaryIO:
    """A private file with no name, which is gone once it is closed."""
    import tempfile

    with tempfile.TemporaryFile() as made:  # on Windows a wrapper, which py7zr does not take for a file
        file = cast(BinaryIO, open(os.dup(made.fileno()), "r+b"))  # noqa: SIM115
    try:
        file.writelines(chunks)
        file.seek(0)
    except BaseException:
        with suppress(OSError):
            file.close()
        raise
    return file


def as_file(stream: BinaryIO, name: str, held: bool = False) -> BinaryIO:
    """The bytes in a local file, for the caller to close. One that is `held` must fit in memory."""
    try:
        descriptor = stream.fileno() if stream.seekable() and not stream.tell() else None
    except OSError:
        descriptor = None
    if descriptor is None:
        return spooled(limited(chunks_of(stream), name, None if held else temporary_room()))
    if held:
        check_held(os.fstat(descriptor).st_size, name)
    file = open(os.dup(descriptor), "rb")  # noqa: SIM115
    file.seek(0)
    return file


def limited(chunks: Iterable[bytes], name: str, room: int | None = None) -> Iterator[bytes]:
    """They must fit in memory, or else in this much `room` on disk."""
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if room is None:
            check_held(size, name)
        else:
            check_room(size, room, name)
        yield chunk


def check_held(size: int, name: str) -> None:
    if size > MAX_HELD_BYTES:
        raise Failure(
            f"{name} is more than {MAX_HELD_BYTES >> 30} GiB once unpacked, the limit for what is held in "
            "memory. Split it, or use a format that streams: CSV, JSON Lines or Parquet."
        )


def temporary_room() -> int:
    """What one unpacked file may take: a small archive can hold enough zeros to fill any disk."""
    import shutil
    import tempfile

    return shutil.disk_usage(tempfile.gettempdir()).free // 2


def check_room(size: int, room: int, name: str) -> None:
    if size > room:
        raise Failure(
            f"{name} is more than {room >> 20:,} MiB once unpacked, the limit, which is half the free space "
            "for temporary files. Unpack it first, or set TMPDIR to a folder with more room."
        )
