"""Arrow frames among the JSON Lines of a pipe between two gratum steps.

The reader asks for them with a bit on the pipe, so no other program ever gets one. A frame is a marker, its
size, its checksum and its bytes. The marker is no UTF-8, and holds the number of the pipe's inode, so that
no data that another writer copies into the pipe can pass for it.
"""

import io
import os
import struct
from typing import BinaryIO

from gratum_cli.engine import Batch
from gratum_cli.engine.batches.table import PipedTable
from gratum_cli.errors import Failure

_SIZE_AND_CHECKSUM = struct.Struct("<QI")


def marker_of(descriptor: int) -> bytes:
    return b"\xffgratum frame 1 %d:" % os.fstat(descriptor).st_ino


def head_of(frame: memoryview, marker: bytes) -> bytes:
    return marker + _SIZE_AND_CHECKSUM.pack(len(frame), _checksum(frame))


def _checksum(frame: bytes | memoryview) -> int:
    from zlib_ng import zlib_ng

    return zlib_ng.crc32(frame)


class MixedInput(io.BufferedIOBase):
    """A stream of text that seems to end at each frame, and goes on once `frame` has taken that."""

    def __init__(self, stream: BinaryIO, marker: bytes) -> None:
        self._stream, self._marker = stream, marker
        self._ahead = b""
        self._after_frame = False

    def read1(self, size: int = -1) -> bytes:
        if self._after_frame:  # another is likely, and is cheapest to read in one piece
            size, self._after_frame = len(self._marker), False
        chunk = self._ahead or self._stream.read1(size)  # type: ignore[attr-defined]
        if self._marker[:1] not in chunk:  # which is many times faster than looking for all of it
            self._ahead = b""
            return chunk
        text, marker, rest = self._with_whole_marker(chunk).partition(self._marker)
        self._ahead = marker + rest
        return text

    def frame(self) -> Batch | None:
        if not self._ahead:
            return None
        self._read(len(self._marker))
        size, checksum = _SIZE_AND_CHECKSUM.unpack(self._read(_SIZE_AND_CHECKSUM.size))
        frame = self._read(size)
        if _checksum(frame) != checksum:
            raise Failure("the input is garbled, because another program wrote to the pipe at the same time.")
        self._after_frame = True
        return PipedTable.from_frame(frame)

    def _with_whole_marker(self, chunk: bytes) -> bytes:
        while (at := chunk.rfind(self._marker[:1], -len(self._marker) + 1)) >= 0:
            if not (self._marker.startswith(chunk[at:]) and (more := self._stream.read(1))):
                break
            chunk += more
        return chunk

    def _read(self, size: int) -> bytes:
        data, self._ahead = self._ahead[:size], self._ahead[size:]
        if len(data := data + self._stream.read(size - len(data))) < size:
            raise Failure("the input ends in the middle of its rows.")
        return data
