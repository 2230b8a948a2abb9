"""A local file that is written beside its place, and renamed into it."""

import os
import stat
import sys
from contextlib import suppress
from typing import BinaryIO

from gratum_cli.engine.errors import Failure


class LocalFile:
    def __init__(self, path: str) -> None:
        self._name, self._path = path, os.path.realpath(path)  # a symlink stays one
        self._partial: str | None = None
        self._made_folders: list[str] = []
        old = os.stat(path) if os.path.exists(path) else None
        self.replaces_data = bool(old and stat.S_ISREG(old.st_mode) and old.st_size)
        if old and (not stat.S_ISREG(old.st_mode) or path.startswith(("/dev/std", "/dev/fd/"))):
            self.replaces_data = False
            self.stream: BinaryIO = open(path, "ab")  # noqa: SIM115
            return
        try:
            self.stream = self._start(old)
        except OSError as error:
            self._remove_folders()
            raise Failure(f"cannot write {path}: {error.strerror}.") from error

    def _start(self, old: os.stat_result | None) -> BinaryIO:
        if old and not os.access(self._path, os.W_OK):
            raise Failure(f"cannot write {self._name}: it is read-only.")
        folder, name = os.path.split(self._path)
        missing = folder
        while not os.path.exists(missing):
            self._made_folders.append(missing)
            missing = os.path.dirname(missing)
        os.makedirs(folder, exist_ok=True)
        # One name for each target, so that a second writer meets the first.
        partial = os.path.join(folder, f".{_shortened(name)}.gratum-partial")
        descriptor = self._claim(partial, 0o600 if old else 0o666)
        self._partial = partial
        if old and sys.platform != "win32":
            with suppress(OSError):
                os.fchown(descriptor, old.st_uid, old.st_gid)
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
        except (FileExistsError, BlockingIOError) as error:
            raise Failure(
                f"another step is writing {self._name}. Give each its own file, or for the rejections of "
                "a whole pipe set GRATUM_REJECTS."
            ) from error
        return descriptor

    def finish(self) -> int:
        self.stream.flush()
        if not self._partial:
            return 0
        os.fsync(self.stream.fileno())
        return os.fstat(self.stream.fileno()).st_size

    def commit(self) -> None:
        if self._partial:
            if sys.platform == "win32":  # it cannot rename an open file
                self.stream.close()
            os.replace(self._partial, self._path)
        self._partial, self._made_folders = None, []

    def discard(self) -> None:
        with suppress(OSError):
            self.stream.close()
        if self._partial:
            with suppress(FileNotFoundError):
                os.unlink(self._partial)
            self._partial = None
        self._remove_folders()

    def _remove_folders(self) -> None:
        with suppress(OSError):
            for folder in self._made_folders:
                os.rmdir(folder)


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
    with open(partial, "rb") as file:
        _lock(file.fileno())
        os.unlink(partial)
