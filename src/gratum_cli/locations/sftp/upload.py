"""A remote file that is uploaded beside its place, and renamed into it."""

import errno
import io
import os
import posixpath
import stat
import tempfile
from contextlib import suppress
from typing import BinaryIO, ClassVar

from gratum_cli.errors import Failure
from gratum_cli.locations.output import PARTIAL, Output
from gratum_cli.locations.sftp.address import Address
from gratum_cli.locations.sftp.connections import connected
from gratum_cli.locations.sftp.protocol import Sftp, is_folder, refusable


class RemoteFile(Output):
    """It is written locally first, so that no connection waits for the rows, however many files are open.

    A `direct` one is uploaded under its own name, at the commit.
    """

    _writing: ClassVar[dict[str, "RemoteFile"]] = {}
    _made_folders: ClassVar[set[str]] = set()  # as URLs; the last file that is discarded from one removes it

    def __init__(self, url: str, direct: bool = False) -> None:
        self._address = address = Address.of_url(url)
        self._folder = ""  # empty once the file is committed or discarded
        self._on_server, self._direct = False, direct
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
        self._old = old = None
        can_stat = True
        try:
            self._old = old = sftp.attributes(path)
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.ENOTSUP):
                raise
            if not self._direct:
                raise self._refusal("to tell what is there (stat)", error) from error
            can_stat = False
        if not posixpath.basename(path) or (old and is_folder(old)):
            raise Failure(f"cannot write {self._address.shown(path)}: it is a folder.")
        is_device = bool(old and old.st_mode and not stat.S_ISREG(old.st_mode))
        self.replaces_data = bool(old and old.st_size and not is_device) if can_stat else sftp.has_data(path)
        self._direct |= is_device
        self._path = path
        if old and not self._direct:
            with refusable():
                self._path = sftp.real_path(path)  # a symlink stays one
        folder, name = posixpath.split(self._path)
        self._folder = folder
        self._partial = posixpath.join(folder, f".{name[:40]}.{os.urandom(4).hex()}{PARTIAL}")
        try:
            if can_stat:
                self._made_folders.update(map(self._address.url, sftp.make_folders(folder)))
        except (PermissionError, FileNotFoundError) as error:
            raise Failure(f"cannot write {self._address.shown(path)}: {error.strerror}.") from error
        if not self._direct:
            self._try_partial(sftp)

    def _try_partial(self, sftp: Sftp) -> None:
        try:
            sftp.upload(io.BytesIO(), self._partial)
        except (PermissionError, FileNotFoundError) as error:
            raise self._refusal("to create a temporary file beside it", error) from error
        self._on_server = True
        with suppress(PermissionError):  # so that nothing is left if the process is killed
            sftp.remove(self._partial)
            self._on_server = False

    def _refusal(self, request: str, error: OSError) -> Failure:
        return Failure(
            f"cannot write {self._address.shown(self._address.path)}: the server refuses {request}: "
            f"{error.strerror or error}. If it allows only plain uploads, use save --direct."
        )

    def replaces(self) -> set[str]:
        return {self._claim}

    def finish(self) -> int:
        if self._size is None:
            size = self.stream.seek(0, os.SEEK_END)
            self.stream.seek(0)
            if not self._direct:
                with connected(self._address) as sftp:
                    self._upload(sftp)
                self.stream.close()
            self._size = size
        return self._size

    def _upload(self, sftp: Sftp) -> None:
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
        with connected(self._address) as sftp:
            if self._direct:
                sftp.upload(self.stream, self._path)
            else:
                self._rename(sftp)
        self._on_server, self._folder = False, ""

    def _rename(self, sftp: Sftp) -> None:
        try:
            _replace(sftp, self._partial, self._path)
        except OSError as error:
            if isinstance(error, TimeoutError) or sftp.sock.closed:
                raise
            raise self._refusal("to rename the upload into place", error) from error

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
