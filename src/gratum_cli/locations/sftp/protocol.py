"""The SFTP requests that paramiko's client does too slowly, or not safely enough.

Its prefetch polls and can buffer without bound, its pipelined writes and its close lose errors, and its
listings fail on a name that is not UTF-8. Paths here are text in which such bytes are surrogates.
"""

import errno
import posixpath
import stat
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, TypeAlias

import paramiko
from paramiko import sftp as wire
from paramiko.sftp import int64

Attributes: TypeAlias = paramiko.SFTPAttributes
WINDOW_BYTES = 2**23
_AHEAD_BYTES = 2**22
_SAFE_BYTES = 2**15  # what every server takes in one request
_OPENSSH_BYTES = 255 * 2**10
_ERRORS = {
    wire.SFTP_NO_SUCH_FILE: errno.ENOENT,
    wire.SFTP_PERMISSION_DENIED: errno.EACCES,
    wire.SFTP_OP_UNSUPPORTED: errno.ENOTSUP,
}


class Sftp(paramiko.SFTPClient):  # type: ignore[misc]
    def __init__(self, channel: paramiko.Channel) -> None:
        super().__init__(channel)
        self._answers: dict[int, tuple[int, paramiko.Message]] = {}

    def attributes(self, path: str) -> Attributes | None:
        """Of what a path leads to, or None if there is nothing."""
        try:
            return Attributes._from_msg(self._call(wire.CMD_STAT, path))
        except FileNotFoundError:
            return None

    def make_folders(self, folder: str) -> list[str]:
        """Make it and those above it, and return the ones that were missing."""
        if not folder.strip("/") or self.attributes(folder):
            return []
        made = self.make_folders(posixpath.dirname(folder))
        self.mkdir(folder)
        return [*made, folder]

    def real_path(self, path: str) -> str:
        answer = self._call(wire.CMD_REALPATH, path)
        answer.get_int()
        return _text(answer.get_string())

    def entries(self, folder: str) -> Iterator[tuple[str, Attributes]]:
        handle = self._call(wire.CMD_OPENDIR, folder).get_string()
        while answer := self._answer(self._ask(wire.CMD_READDIR, handle)):
            for _ in range(answer.get_int()):
                name, _long_name = _text(answer.get_string()), answer.get_string()
                attributes = Attributes._from_msg(answer)
                if name not in (".", ".."):
                    yield name, attributes
        self._call(wire.CMD_CLOSE, handle)

    def download(self, path: str) -> Iterator[bytes]:
        """A file's bytes. It may grow meanwhile, but not shrink or be rewritten."""
        named = Attributes()
        with suppress(PermissionError):  # a server may forbid stat, and allow reading
            named = Attributes._from_msg(self._call(wire.CMD_STAT, path))
        if is_folder(named):
            raise OSError(errno.EISDIR, "it is a folder. Name the files in it with a glob", path)
        handle = self._call(wire.CMD_OPEN, path, wire.SFTP_FLAG_READ, Attributes()).get_string()
        before = self._attributes_of(handle) or named
        expected, given, checksum, start = before.st_size or 0, 0, 0, b""
        for data in self._read(handle, expected):
            given, checksum, start = given + len(data), zlib.crc32(data, checksum), start or data
            yield data
        after = self._attributes_of(handle) or before
        if (size := min(given, after.st_size or 0)) < expected:
            raise OSError(errno.EIO, f"it shrank from {expected:,} to {size:,} bytes while it was read", path)
        has_changed = (before.st_size, before.st_mtime) != (after.st_size, after.st_mtime)
        # Times are in whole seconds, so a quick rewrite shows only in the bytes.
        may_differ = has_changed or (expected > len(start) and not self._starts_with(handle, start))
        if may_differ and self._checksum(handle, given) != checksum:
            raise OSError(errno.EIO, "it was rewritten while it was read", path)
        self._call(wire.CMD_CLOSE, handle)

    def has_data(self, path: str) -> bool:
        """Whether a byte can be read there; for servers that forbid stat."""
        with suppress(FileNotFoundError, PermissionError):
            handle = self._call(wire.CMD_OPEN, path, wire.SFTP_FLAG_READ, Attributes()).get_string()
            try:
                return self._call(wire.CMD_READ, handle, int64(0), 1) is not None
            finally:
                self._call(wire.CMD_CLOSE, handle)
        return False

    def _attributes_of(self, handle: bytes) -> Attributes | None:
        with refusable():
            attributes = Attributes._from_msg(self._call(wire.CMD_FSTAT, handle))
            return attributes if attributes.st_size is not None else None
        return None

    def _starts_with(self, handle: bytes, start: bytes) -> bool:
        with refusable():  # a gateway may be unable to go back
            answer = self._call(wire.CMD_READ, handle, int64(0), min(len(start), _SAFE_BYTES))
            return not answer or start.startswith(answer.get_string())
        return True

    def _checksum(self, handle: bytes, count: int) -> int:
        checksum = 0
        for data in self._read(handle, count):
            checksum, count = zlib.crc32(data[:count], checksum), max(count - len(data), 0)
        return checksum

    def _read(self, handle: bytes, expected: int) -> Iterator[bytes]:
        """The bytes up to the end, asked for ahead of the reader by a fixed amount."""
        size = _OPENSSH_BYTES if "OpenSSH" in self.sock.get_transport().remote_version else _SAFE_BYTES
        pending: deque[int] = deque()
        given = 0
        while True:
            while not pending or len(pending) * size < min(_AHEAD_BYTES, expected - given):
                pending.append(self._ask(wire.CMD_READ, handle, int64(given + len(pending) * size), size))
            answer = self._answer(pending.popleft())
            if not (data := answer.get_string() if answer else b""):
                break
            given += len(data)
            if len(data) != size:  # a server may send less, and then the later requests would leave a gap
                self._settle(pending)
                size = max(len(data), 2**12) if given < expected else size
            yield data
        self._settle(pending)

    def upload(self, source: BinaryIO, path: str, mode: int | None = None) -> None:
        """Returns once the server has confirmed every byte. A new file has `mode` from the start."""
        attributes = Attributes()
        attributes.st_mode = mode
        flags = wire.SFTP_FLAG_WRITE | wire.SFTP_FLAG_CREATE | wire.SFTP_FLAG_TRUNC
        handle = self._call(wire.CMD_OPEN, path, flags, attributes).get_string()
        pending: deque[int] = deque()
        offset = 0
        while data := source.read(_SAFE_BYTES):
            pending.append(self._ask(wire.CMD_WRITE, handle, int64(offset), data))
            offset += len(data)
            if len(pending) * _SAFE_BYTES >= _AHEAD_BYTES:
                self._answer(pending.popleft())
        self._settle(pending)
        self._call(wire.CMD_CLOSE, handle)

    def _call(self, kind: int, *arguments: Any) -> Any:
        try:
            return self._answer(self._ask(kind, *arguments))
        except OSError as error:
            error.filename = arguments[0] if isinstance(arguments[0], str) else None
            raise

    def _ask(self, kind: int, *arguments: Any) -> int:
        sent = [self._adjust_cwd(part) if isinstance(part, str) else part for part in arguments]
        return int(self._async_request(self, kind, *sent))

    def _answer(self, number: int) -> Any:
        """The answer's message; None if it only says "done" or "no more"."""
        while number not in self._answers:
            self._read_response()
        kind, message = self._answers.pop(number)
        if kind != wire.CMD_STATUS:
            return message
        if (status := message.get_int()) in (wire.SFTP_OK, wire.SFTP_EOF):
            return None
        said = message.get_string().decode(errors="replace")
        text = said if status in _ERRORS and said else f'the server reports "{said or status}"'
        raise OSError(_ERRORS.get(status, errno.EIO), text)

    def _settle(self, pending: deque[int]) -> None:
        while pending:
            self._answer(pending.popleft())

    # paramiko calls these two.

    def _async_response(self, kind: int, message: paramiko.Message, number: int) -> None:
        self._answers[number] = kind, message

    def _adjust_cwd(self, path: str) -> bytes:
        return (path or ".").encode(errors="surrogateescape")


@contextmanager
def refusable() -> Iterator[None]:
    """For a request that the server need not grant. A broken connection is still an error."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EIO, *_ERRORS.values()):
            raise


def is_folder(attributes: Attributes) -> bool:
    return stat.S_ISDIR(attributes.st_mode or 0)


def _text(name: bytes) -> str:
    return name.decode(errors="surrogateescape")
