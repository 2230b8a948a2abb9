"""A large text file in ranges, which workers read for themselves."""

import codecs
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, BinaryIO, NamedTuple

from gratum_cli.engine import Batch, Context
from gratum_cli.engine.workers.head import GiveBack, Part, Unreadable
from gratum_cli.engine.workers.sharing import Sharing
from gratum_cli.formats.text import Divisible, check_utf8, count_lines, read_blocks

_SAMPLE_BYTES = 2**13, 2**17, 2**22  # in which to look for the start of a row


class File(NamedTuple):
    """How another process finds a file, and knows that it is the same."""

    path: str
    size: int
    modified: int

    @classmethod
    def of(cls, path: str) -> "File":
        status = os.stat(path)
        return cls(path, status.st_size, status.st_mtime_ns)

    def check(self) -> None:
        with suppress(OSError):
            if self.of(self.path) == self:
                return
        raise Unreadable(self.path)


class Range(NamedTuple):
    file: File
    cuts: Sequence[int]  # where each block starts, and where the last one ends
    read_rows: Any  # see Divisible.reader

    def read(self, ctx: Context, memo: dict[Any, Any]) -> Generator[Batch, None, tuple[bool, Any]]:
        is_ascii = True

        def blocks(file: BinaryIO) -> Iterator[bytes]:
            nonlocal is_ascii
            file.seek(self.cuts[0])
            for start, end in pairwise(self.cuts):
                block = file.read(end - start)
                if len(block) < end - start:
                    raise GiveBack
                is_ascii = is_ascii and block.isascii()
                yield block

        self.file.check()
        with open(self.file.path, "rb", buffering=0) as file:
            report = yield from self.read_rows(blocks(file), ctx, memo)
        self.file.check()
        return is_ascii, report


class Ranges:
    """What `read_blocks` gives, but with the batches of workers in place of the blocks that they read.

    The blocks are cut in the same places with any number of workers.
    """

    def __init__(self, stream: BinaryIO, name: str, size: int, rows: Divisible, sharing: Sharing) -> None:
        self._stream, self._name, self._size, self._rows, self._sharing = stream, name, size, rows, sharing
        self._start, self._end = stream.tell(), os.fstat(stream.fileno()).st_size
        self._file = locate(stream, name)

    def read(self, ctx: Context, encoding: str | None) -> Iterator[bytes | Batch]:
        position, stream = self._start, self._stream
        is_wide = b"\0" in self._bytes(position, 4)
        for cuts, done in self._sharing.results(() if is_wide else self._offers()):
            if done and self._rows.absorb(done.report[1]):
                encoding = encoding if done.report[0] else "utf-8"
                yield from self._sharing.accept(done)
                position = cuts[-1]
                continue
            for end in cuts[1:]:
                block = self._bytes(position, end - position)
                if not block.isascii():
                    if not _is_utf8(block):
                        break
                    encoding = "utf-8"
                yield block.removeprefix(codecs.BOM_UTF8) if position == self._start else block
                position = end
            if position < cuts[-1]:
                break
        stream.seek(position)  # what is left: the last line, or all from the first block that is no UTF-8
        yield from read_blocks(
            stream,
            self._name,
            ctx.note,
            encoding,
            self._size,
            lines_before=lambda: self._lines_before(position),
        )

    def _offers(self) -> Iterator[tuple[list[int], Part | None]]:
        cuts = [self._start]
        while (cut := self._next_cut(cuts[-1])) is not None:
            cuts.append(cut)
            pays = self._sharing.does_more_than_read or not self._rows.parses_again
            reader = self._rows.reader() if pays and self._file and cuts[0] > self._start else None
            # Parts get smaller towards the end, so that all workers finish together.
            if not reader or cut - cuts[0] >= min(self._sharing.part_bytes, (self._end - cut) // 2):
                yield cuts, Range(self._file, cuts, reader) if self._file and reader else None
                cuts = [cut]
        yield cuts, None

    def _next_cut(self, start: int) -> int | None:
        for size in _SAMPLE_BYTES if start + self._size < self._end else ():
            sample = self._bytes(start + self._size, size)
            if first := sample.find(b"\n") + 1:
                return start + self._size + first + self._rows.first_row(sample[first:])
        return None

    def _bytes(self, start: int, size: int) -> bytes:
        self._stream.seek(start)
        return self._stream.read(size)

    def _lines_before(self, position: int) -> int:
        lines, start = 0, self._start
        while start < position:
            end = min(self._next_cut(start) or position, position)
            lines, start = lines + count_lines(self._bytes(start, end - start)), end
        return lines


def _is_utf8(block: bytes) -> bool:
    with suppress(UnicodeError):
        check_utf8(block)
        return True
    return False


def locate(stream: BinaryIO, name: str) -> File | None:
    """Linux also tells the path of a file that was redirected to stdin."""
    for path in map(os.path.realpath, (name, f"/dev/fd/{stream.fileno()}")):
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(stream.fileno())) and not path.startswith("/dev/fd/"):
                return File.of(path)
    return None
