"""The members of zip, tar and 7z archives. Nothing is ever unpacked under a member's name."""

import errno
import io
import os
import re
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import copy
from datetime import UTC, datetime
from functools import cached_property
from stat import S_ISLNK
from typing import Any, BinaryIO, NamedTuple, cast

from gratum_cli.engine import Context
from gratum_cli.errors import Failure
from gratum_cli.locations.chunks import (
    CHUNK_BYTES,
    as_file,
    check_room,
    chunks_of,
    spooled,
    stream_of,
    temporary_room,
)
from gratum_cli.locations.compression import unpack
from gratum_cli.locations.names import glob_matches
from gratum_cli.values import nearest

_last = threading.local()


class Member(NamedTuple):
    size: int
    modified: datetime | None
    handle: Any  # the library's own


class Archive(ABC):
    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file, self.name = file, name
        weakref.finalize(self, file.close)
        with self._explaining(name):
            listed = [(_tidy(path), member) for path, member in self._list()]
        self.members = dict(listed)
        self.repeats = len(listed) - len(self.members)

    @abstractmethod
    def _list(self) -> Iterator[tuple[str, Member]]:
        """The regular files."""

    @abstractmethod
    def _read(self, member: Member) -> Iterator[bytes]: ...

    def __contains__(self, path: str) -> bool:
        return _tidy(path) in self.members

    def matching(self, path: str, pattern: str) -> list[str]:
        if path in self:
            return [path]
        return sorted(member for member in self.members if glob_matches(member, _tidy(pattern)))

    def open(self, path: str) -> BinaryIO:
        if (member := self.members.get(_tidy(path))) is None:
            namesakes = (other for other in self.members if other.endswith(f"/{path}"))
            near = next(namesakes, None) or nearest(path, self.members)
            hint = f"Did you mean {near}?" if near else "gratum archive lists them."
            raise Failure(f"{self.name} has no member {path}. {hint}")

        def chunks() -> Iterator[bytes]:
            with self._explaining(f"{self.name}::{path}"):
                yield from self._read(member)

        return stream_of(chunks())

    @contextmanager
    def _explaining(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # damage comes out of these libraries as any kind of error
            if isinstance(error, Failure | MemoryError) or getattr(error, "errno", None) not in (
                None,
                errno.EINVAL,
            ):
                raise
            if re.search("password", str(error), re.IGNORECASE):
                raise Failure(f"{name} is encrypted. Unpack it with its password first.") from error
            if isinstance(error, NotImplementedError) or "Unsupported" in type(error).__name__:
                raise Failure(
                    f"{name} is packed in a way that gratum cannot undo. Unpack it first."
                ) from error
            cause = str(error).partition("\n")[0][:80] or type(error).__name__
            raise Failure(f"{name} is cut off or corrupt ({cause}).") from error


def _tidy(path: str) -> str:
    """Windows tools write backslashes, and tar keeps a leading `./`."""
    return re.sub(r"^(\.?/)+", "", path.replace("\\", "/"))


class _Zip(Archive):
    def _list(self) -> Iterator[tuple[str, Member]]:
        from zipfile import ZipFile

        try:  # many tools write UTF-8 names without saying so
            self._zip = ZipFile(self._file, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            self._zip = ZipFile(self._file)
        for info in self._zip.infolist():
            # The Finder adds __MACOSX/._a.csv for each a.csv, which holds only its attributes.
            is_file = not info.filename.endswith(("/", "\\")) and not S_ISLNK(info.external_attr >> 16)
            if is_file and not info.filename.startswith("__MACOSX/"):
                modified = None
                with suppress(ValueError):
                    modified = datetime(*info.date_time)  # zip keeps no time zone
                yield info.filename, Member(info.file_size, modified, info)

    def _read(self, member: Member) -> Iterator[bytes]:
        from zipfile import ZIP_BZIP2, ZIP_LZMA, ZIP_STORED

        # zipfile bounds only what deflate gives at once, and a few bytes of the others can fill the memory.
        info, method = copy(member.handle), member.handle.compress_type
        if method == ZIP_BZIP2:
            info.compress_type, info.file_size = ZIP_STORED, info.compress_size
            del info.CRC  # bzip2 has its own
        with cast(BinaryIO, self._zip.open(info)) as stream:
            if method == ZIP_BZIP2:
                yield from unpack(chunks_of(stream), "bz2", f"{self.name}::{info.filename}")
            else:
                yield from chunks_of(stream, 2**14 if method == ZIP_LZMA else CHUNK_BYTES)


class _Tar(Archive):
    def _list(self) -> Iterator[tuple[str, Member]]:
        import tarfile

        self._tar = tarfile.TarFile(fileobj=self._file, encoding="utf-8")
        sizes: dict[str, int] = {}
        for info in self._tar:
            if info.isfile() or info.islnk():
                sizes[info.name] = size = sizes[info.linkname] if info.islnk() else info.size
                member = Member(size, datetime.fromtimestamp(info.mtime, UTC), info)
                if not self._holds_attributes(member):
                    yield info.name, member
        self._file.seek(self._tar.offset)  # tarfile takes any bad header for the end
        if self._file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("the list of its members breaks off")

    def _holds_attributes(self, member: Member) -> bool:
        """The tar of macOS adds ._a.csv for each a.csv that has some."""
        is_named_so = os.path.basename(member.handle.name).startswith("._")
        return is_named_so and next(self._read(member), b"").startswith(b"\0\5\x16\7")

    def _read(self, member: Member) -> Iterator[bytes]:
        return chunks_of(self._tar.extractfile(member.handle))  # type: ignore[arg-type]


class _SevenZip(Archive):
    """Its members are packed as one, so they are unpacked as one: into a file, one after another."""

    def _list(self) -> Iterator[tuple[str, Member]]:
        from py7zr import SevenZipFile

        self._seven = SevenZipFile(self._file)
        start = 0
        for info in self._seven.list():
            if info.is_file:
                yield info.filename, Member(info.uncompressed, info.creationtime, start)
            start += info.uncompressed

    def _read(self, member: Member) -> Iterator[bytes]:
        if isinstance(file := self._unpacked, Exception):
            raise file.with_traceback(None)
        end = member.handle + member.size
        for start in range(member.handle, end, CHUNK_BYTES):
            file.seek(start)
            yield file.read(min(CHUNK_BYTES, end - start))

    @cached_property
    def _unpacked(self) -> BinaryIO | Exception:
        """A failure is kept too, or each member would unpack it all again."""
        size = sum(info.uncompressed for info in self._seven.list())
        check_room(size, temporary_room(), self.name)
        file = spooled(())
        weakref.finalize(self, file.close)

        class Appender(io.RawIOBase):
            def create(self, _name: str) -> "Appender":
                return self

            def write(self, data: Any) -> int:
                return file.write(data)

            def seek(self, *_: int) -> int:
                return 0

        try:
            self._seven.extractall(factory=Appender())  # type: ignore[arg-type]
        except Exception as error:
            return error
        if file.tell() != size:
            return NotImplementedError()  # py7zr loses members of some archives that were added to
        return file


def _load(file: BinaryIO, name: str) -> Archive:
    head = file.read(512)
    file.seek(0)
    if head[257:262] == b"ustar" or head == bytes(512):
        return _Tar(file, name)
    if head.startswith(b"7z\xbc\xaf\x27\x1c"):
        return _SevenZip(file, name)
    if head.startswith(b"PK") or name.lower().endswith(".zip"):
        return _Zip(file, name)
    if re.search(r"\.(tar|tgz)\b", name, re.IGNORECASE):  # the oldest kind has no mark
        return _Tar(file, name)
    file.close()
    raise Failure(f"{name} is not a zip, tar or 7z archive.")


def recent(
    location: str, ctx: Context, open_input: Callable[[str, Context], AbstractContextManager[BinaryIO]]
) -> Archive:
    """The archive at a location. Members are asked for one by one, so it and any around it stay open."""
    stat = os.stat(location) if os.path.isfile(location) else None
    key = (location, os.getpid(), stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns))
    if getattr(_last, "inputs", None) is not ctx.inputs:
        _last.inputs, _last.archives = ctx.inputs, {}
    if key not in _last.archives:
        with open_input(location, ctx) as stream:
            name = "stdin" if location == "-" else location
            loaded = _load(as_file(stream, name), name)
        around = {at: outer for at, outer in _last.archives.items() if location.startswith(f"{at[0]}::")}
        _last.archives = around | {key: loaded}
    archive: Archive = _last.archives[key]
    if archive.repeats:
        ctx.note(f"{archive.name} has several members of one name; the last of them counts")
    return archive
