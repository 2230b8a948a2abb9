"""A local file that is written beside its place, and renamed into it."""

import os
import stat
import sys
from contextlib import suppress
from typing import BinaryIO

from gratum_cli.errors import Failure
from gratum_cli.locations.output import PARTIAL, Output

_made_folders: set[str] = set()  # the last file that is discarded from one removes it


class LocalFile(Output):
    def __init__(self, path: str) -> None:
        self._name, self._path = path, os.path.realpath(path)  # a symlink stays one
        self._backs_up = False
        self._released: tuple[int, int] | None = None  # what the partial file was when its lock was given up
        if os.path.isdir(path) or not os.path.basename(path):
            raise Failure(f"cannot write {path}: it is a folder. Name a file in it.")
        try:
            old = _status(self._path)
            self.replaces_data = bool(old and old.st_size)
            self._replaced = {(old.st_dev, old.st_ino)} if old else set()
            self.stream = self._start(old)
        except OSError as error:
            self._remove_files()
            raise Failure(f"cannot write {path}: {error.strerror}.") from error

    def _start(self, old: os.stat_result | None) -> BinaryIO:
        if old and not os.access(self._path, os.W_OK):
            raise Failure(f"cannot write {self._name}: it is read-only.")
        folder, name = os.path.split(self._path)
        missing = folder
        while not os.path.exists(missing):
            _made_folders.add(missing)
            missing = os.path.dirname(missing)
        os.makedirs(folder, exist_ok=True)
        # One name for each target, so that a second writer meets the first.
        partial = os.path.join(folder, f".{_shortened(name)}{PARTIAL}")
        descriptor = self._claim(partial, 0o600 if old else 0o666)
        self.partial = partial
        if old and sys.platform != "win32":
            for owner in (old.st_uid, -1):  # the group alone may be ours to give
                with suppress(OSError):
                    os.fchown(descriptor, owner, old.st_gid)
            os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
        return open(descriptor, "wb")

    def _claim(self, partial: str, mode: int) -> int:
        """Create the partial file. One that a killed run left behind is taken over."""
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        try:
            with suppress(FileNotFoundError):
                _remove_if_unused(partial)
            descriptor = os.open(partial, flags, mode)
            _lock(descriptor)
            # Before it was locked, another process may have taken it for one that was left behind.
            if not ((status := _status(partial)) and os.path.samestat(os.fstat(descriptor), status)):
                os.close(descriptor)
                raise FileExistsError(partial)
        except (FileExistsError, BlockingIOError) as error:
            raise self._contested() from error
        return descriptor

    def _contested(self) -> Failure:
        return Failure(
            f"another step is writing {self._name}. Give each its own file, or for the rejections of "
            "a whole pipe set GRATUM_REJECTS."
        )

    def finish(self) -> int:
        self.stream.flush()
        os.fsync(self.stream.fileno())
        size = os.fstat(self.stream.fileno()).st_size
        if self.one_of_many:
            self.stream.close()
            self._released = self._identity()
        return size

    def replaces(self) -> set[tuple[int, int]]:
        return self._replaced

    def back_up(self) -> str | None:
        self._backs_up = self.replaces_data
        return f"{self._name}~" if self._backs_up else None

    def commit(self) -> None:
        if self.partial:
            if self._taken_over():
                raise self._contested()
            if sys.platform == "win32":  # it cannot rename an open file
                self.stream.close()
            try:
                if self._backs_up:
                    with suppress(FileNotFoundError):
                        os.replace(self._path, f"{self._path}~")
                os.replace(self.partial, self._path)
            except OSError as error:
                raise Failure(f"cannot replace {self._name}: {error.strerror}.") from error
        self.partial = None

    def discard(self) -> None:
        with suppress(OSError):
            self.stream.close()
        if self.partial:
            self._remove_files()

    def _identity(self) -> tuple[int, int] | None:
        status = _status(self.partial or "")
        return status and (status.st_ino, status.st_mtime_ns)

    def _taken_over(self) -> bool:
        return self._released is not None and self._released != self._identity()

    def _remove_files(self) -> None:
        if self.partial and not self._taken_over():
            with suppress(FileNotFoundError):
                os.unlink(self.partial)
        self.partial = None
        folder = self._path
        with suppress(OSError):  # while it holds another file
            while (folder := os.path.dirname(folder)) in _made_folders:
                os.rmdir(folder)
                _made_folders.discard(folder)


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


def _shortened(name: str) -> str:
    import zlib

    return name if len(os.fsencode(name)) <= 200 else f"{name[:40]}{zlib.crc32(os.fsencode(name)):x}"


def _lock(descriptor: int) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_if_unused(partial: str) -> None:
    if sys.platform == "win32":  # there, a file that is open cannot be removed
        with suppress(PermissionError):
            os.unlink(partial)
        return
    with open(partial, "r+b") as file:  # NFS locks only a file that is open for writing
        _lock(file.fileno())
        if os.path.samestat(os.fstat(file.fileno()), os.stat(partial)):
            os.unlink(partial)
