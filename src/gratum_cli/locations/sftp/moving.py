"""Moving and removing remote files."""

import posixpath

from gratum_cli.errors import Failure
from gratum_cli.locations.sftp.address import Address
from gratum_cli.locations.sftp.connections import connected
from gratum_cli.locations.sftp.login import login_for


def move(location: str, target: str) -> bool:
    """SFTP's own rename refuses to overwrite, but not every server keeps to that."""
    source, path = Address.of_url(location), path_in(target)
    if "://" in target:
        _check_server(source, Address.of_url(target))
    with connected(source) as sftp:
        if sftp.attributes(path):
            return False
        sftp.make_folders(posixpath.dirname(path))
        sftp.rename(source.path, path)
    return True


def remove(location: str) -> None:
    address = Address.of_url(location)
    with connected(address) as sftp:
        if sftp.attributes(address.path):
            sftp.remove(address.path)


def path_in(target: str) -> str:
    """A plain path is one on the server, from the home folder unless it starts with /."""
    return Address.of_url(target).path if "://" in target else target


def _check_server(source: Address, target: Address) -> None:
    here, there = login_for(source), login_for(target)
    if (here.host, here.port, here.user) != (there.host, there.port, there.user):
        raise Failure(f"cannot move {source.shown(source.path)} to another server, port or user.")
