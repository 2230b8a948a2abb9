"""gzip, bzip2, xz and zstd: undone by their content, and made by a name's suffix.

The libraries' own file objects hold a live stream back, and take a damaged later part of a file for
its end. So this drives their decompressors.
"""

import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import chain
from typing import Any, BinaryIO, NamedTuple, cast

from gratum_cli.errors import Failure
from gratum_cli.locations.chunks import CHUNK_BYTES, chunks_of, stream_of


class _Codec(NamedTuple):
    name: str
    magic: bytes  # a pattern
    module: str
    decompressor: Callable[[Any], Any]  # from the module
    compressor: Callable[[Any], Any]


_GZIP_FRAME = 31
_MAGIC_BYTES = 10
_CODECS = {
    "gz": _Codec(
        "gzip",
        rb"\x1f\x8b",
        "zlib_ng.zlib_ng",
        lambda zlib: zlib.decompressobj(_GZIP_FRAME),
        lambda zlib: zlib.compressobj(wbits=_GZIP_FRAME),
    ),
    "bz2": _Codec(
        "bzip2",
        rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
        "bz2",
        lambda bz2: bz2.BZ2Decompressor(),
        lambda bz2: bz2.BZ2Compressor(),
    ),
    "xz": _Codec(
        "xz",
        rb"\xfd7zXZ\x00",
        "lzma",
        lambda lzma: lzma.LZMADecompressor(lzma.FORMAT_XZ),
        lambda lzma: lzma.LZMACompressor(),
    ),
    "zst": _Codec(
        "zstd",
        rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
        "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
        lambda zstd: zstd.ZstdDecompressor(),
        lambda zstd: zstd.ZstdCompressor(options={zstd.CompressionParameter.checksum_flag: 1}),
    ),
}


def _named_by(location: str) -> _Codec | None:
    _, dot, suffix = location.lower().rpartition(".")
    return _CODECS.get(suffix) if dot else None


def suffix_of(location: str) -> str:
    """That of its compression, such as `.gz`, or else nothing."""
    return location[location.rindex(".") :] if _named_by(location) else ""


def is_compressed(location: str) -> bool:
    """By its name."""
    return _named_by(location) is not None


def decompressed(stream: BinaryIO, name: str, trust_name: bool = False) -> BinaryIO:
    """The stream's bytes, unpacked if they are packed. With `trust_name`, a suffix says that they are."""
    head, stream = _with_head(stream)
    for suffix, codec in _CODECS.items():
        if re.match(codec.magic, head):
            return stream_of(unpack(chunks_of(stream), suffix, name))
    if trust_name and (promised := _named_by(name)):
        raise Failure(f"{name} is not {promised.name} data. It is cut off or corrupt, or needs another name.")
    return stream


def _with_head(stream: BinaryIO) -> tuple[bytes, BinaryIO]:
    """The first bytes, and a stream that still has them."""
    if stream.seekable():
        start, head = stream.tell(), stream.read(_MAGIC_BYTES)
        stream.seek(start)
        return head, stream
    if len(head := getattr(stream, "peek", bytes)()) >= _MAGIC_BYTES:  # which saves a copy of all the bytes
        return head, stream
    head, chunks = b"", chunks_of(stream)
    while len(head) < _MAGIC_BYTES and b"\n" not in head and (more := next(chunks, b"")):
        head += more
    return head, stream_of(chain([head], chunks))


def unpack(chunks: Iterator[bytes], suffix: str, name: str) -> Iterator[bytes]:
    codec = _CODECS[suffix]
    module = import_module(codec.module)
    for packed in chunks:
        while packed := packed.lstrip(b"\0"):  # several parts may follow each other, with padding
            part = codec.decompressor(module)
            while True:
                try:
                    unpacked = part.decompress(packed, CHUNK_BYTES)
                except Exception as error:  # each library has its own kind
                    raise Failure(
                        f"{name} is corrupt: its {codec.name} data is damaged ({error})."
                    ) from error
                yield unpacked
                if part.eof:
                    break
                packed = getattr(part, "unconsumed_tail", b"")  # only zlib hands it back
                if not (unpacked or packed or (packed := next(chunks, b""))):
                    raise Failure(f"{name} is cut off: its {codec.name} data ends too soon. Get it again.")
            packed = part.unused_data


class _Packing(io.RawIOBase):
    def __init__(self, stream: BinaryIO, compressor: Any) -> None:
        self._stream, self._compressor, self._position = stream, compressor, 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Any) -> int:
        self._stream.write(self._compressor.compress(data))
        size = memoryview(data).nbytes
        self._position += size
        return size


@contextmanager
def compressing(stream: BinaryIO, location: str) -> Iterator[BinaryIO]:
    """A stream that compresses as the name's suffix asks, or the same one. `stream` stays open.

    After a failure the data gets no ending, so that no reader takes it for whole.
    """
    if not (codec := _named_by(location)):
        yield stream
        return
    compressor = codec.compressor(import_module(codec.module))
    yield cast(BinaryIO, _Packing(stream, compressor))
    stream.write(compressor.flush())
