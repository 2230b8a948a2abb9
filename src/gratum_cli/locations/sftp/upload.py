"""A remote file that is uploaded beside its place, and renamed into it."""

import io
import os
import posixpath
import stat
import tempfile
from contextlib import suppress
from typing import BinaryIO, ClassVar

from gratum_cli.engine.errors import Failure
from gratum_cli.locations.sftp.address import Address
from gratum_cli.locations.sftp.connections import connected
from gratum_cli.locations.sftp.protocol import Sftp, is_folder


class RemoteFile:
    """It is written locally first, so that no connection waits for the rows, however many files are open."""

    _writing: ClassVar[dict[str, "RemoteFile"]] = {}
    _made_folders: ClassVar[set[str]] = set()  # as URLs; the last file that is discarded from one removes it

    def __init__(self, url: str, direct: bool = False) -> None:
        self._address = address = Address.of_url(url)
        self._folder = ""  # empty once the file is committed or discarded
        self._on_server = False
        self._size: int | None = None
        self._claim = address.url(address.path)
        if self._writing.setdefault(self._claim, self) is not self:
            raise Failure(f"another step is writing {address.shown(address.path)}. Give each its own file.")
        self.stream: BinaryIO = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            with connected(address) as sftp:
                self._try_target(sftp)
        except BaseException:
            self.discard()
            raise

    def _try_target(self, sftp: Sftp) -> None:
        path = self._address.path
        self._old = old = sftp.attributes(path)
        if not posixpath.basename(path) or (old and is_folder(old)):
            raise Failure(f"cannot write {self._address.shown(path)}: it is a folder.")
        self._path = sftp.real_path(path) if old else path  # a symlink stays one
        self._is_device = bool(old and old.st_mode and not stat.S_ISREG(old.st_mode))
        self.replaces_data = bool(old and old.st_size and not self._is_device)
        folder, name = posixpath.split(self._path)
        self._folder = folder
        self._partial = posixpath.join(folder, f".{name[:40]}.{os.urandom(4).hex()}.gratum-partial")
        if self._is_device:
            return
        try:
            self._make_folder(sftp, folder)
            sftp.upload(io.BytesIO(), self._partial)
        except (PermissionError, FileNotFoundError) as error:
            raise Failure(f"cannot write {self._address.shown(path)}: {error.strerror}.") from error
        self._on_server = True
        with suppress(PermissionError):  # so that nothing is left if the process is killed
            sftp.remove(self._partial)
            self._on_server = False

    def _make_folder(self, sftp: Sftp, folder: str) -> None:
        if folder.strip("/") and not sftp.attributes(folder):
            self._make_folder(sftp, posixpath.dirname(folder))
            sftp.mkdir(folder)
            self._made_folders.add(self._address.url(folder))

    def finish(self) -> int:
        if self._size is None:
            size = self.stream.seek(0, os.SEEK_END)
            self.stream.seek(0)
            with connected(self._address) as sftp:
                self._upload(sftp)
            self._size = size
            self.stream.close()
        return self._size

    def _upload(self, sftp: Sftp) -> None:
        if self._is_device:
            sftp.upload(self.stream, self._path)
            return
        mode = stat.S_IMODE(self._old.st_mode) if self._old and self._old.st_mode else None
        self._on_server = True
        sftp.upload(self.stream, self._partial, mode)
        if self._old and mode is not None:
            with suppress(OSError):  # not every server has owners and modes
                sftp.chown(self._partial, self._old.st_uid, self._old.st_gid)
            with suppress(OSError):
                sftp.chmod(self._partial, mode)

    def commit(self) -> None:
        self.finish()
        if not self._is_device:
            with connected(self._address) as sftp:
                _replace(sftp, self._partial, self._path)
        self._on_server, self._folder = False, ""

    def discard(self) -> None:
        with suppress(OSError):
            self.stream.close()
        if self._writing.get(self._claim) is self:
            del self._writing[self._claim]
        folder, url = self._folder, self._address.url
        if self._on_server or url(folder) in self._made_folders:
            with suppress(Failure), connected(self._address) as sftp:
                if self._on_server and sftp.attributes(self._partial):
                    sftp.remove(self._partial)
                with suppress(OSError):  # while it holds another file
                    while url(folder) in self._made_folders:
                        sftp.rmdir(folder)
                        self._made_folders.discard(url(folder))
                        folder = posixpath.dirname(folder)
        self._on_server, self._folder = False, ""


def _replace(sftp: Sftp, partial: str, path: str) -> None:
    """SFTP's own rename refuses to overwrite. OpenSSH's extension does it in one step."""
    try:
        sftp.posix_rename(partial, path)
        return
    except TimeoutError:  # it may have happened all the same
        raise
    except OSError:
        if not sftp.attributes(path):
            sftp.rename(partial, path)
            return
    aside = f"{partial}.old"
    sftp.rename(path, aside)
    try:
        sftp.rename(partial, path)
    except OSError:
        sftp.rename(aside, path)
        raise
    with suppress(OSError):
        sftp.remove(aside)
