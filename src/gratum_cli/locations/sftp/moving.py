"""Moving and removing remote files."""

import posixpath

from gratum_cli.errors import Failure
from gratum_cli.locations.sftp.address import Address
from gratum_cli.locations.sftp.connections import connected
from gratum_cli.locations.sftp.login import login_for
from gratum_cli.locations.sftp.protocol import Sftp


def move(location: str, target: str) -> bool:
    """SFTP's own rename refuses to overwrite, but not every server keeps to that."""
    source = Address.of_url(location)
    path = _path_on_server(source, target)
    with connected(source) as sftp:
        if sftp.attributes(path):
            return False
        _make_folder(sftp, posixpath.dirname(path))
        sftp.rename(source.path, path)
    return True


def remove(location: str) -> None:
    address = Address.of_url(location)
    with connected(address) as sftp:
        if sftp.attributes(address.path):
            sftp.remove(address.path)


def _path_on_server(source: Address, target: str) -> str:
    if "://" not in target:
        return target.removeprefix("~/")
    address = Address.of_url(target)
    here, there = login_for(source), login_for(address.with_settings({**source.settings, **address.settings}))
    if (here.host, here.port, here.user) != (there.host, there.port, there.user):
        raise Failure(f"cannot move {source.shown(source.path)} to another server or user's folder.")
    return address.path


def _make_folder(sftp: Sftp, folder: str) -> None:
    if folder.strip("/") and not sftp.attributes(folder):
        _make_folder(sftp, posixpath.dirname(folder))
        sftp.mkdir(folder)
