"""The files under a remote folder, and those that match a glob."""

import errno
import glob
import posixpath
import stat
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from gratum_cli.locations.sftp.protocol import Attributes, Sftp, is_folder

Found = Iterator[tuple[str, Attributes]]


def walk(sftp: Sftp, folder: str, recursive: bool = True) -> Found:
    """The regular files, and links to them. A link to a folder is not followed: it may lead in a circle."""
    for name, attributes in _entries(sftp, folder):
        path = posixpath.join(folder, name)
        if not is_folder(attributes):
            target = _followed(sftp, path, attributes)
            if target and stat.S_ISREG(target.st_mode or stat.S_IFREG):
                yield path, target
        elif recursive:
            yield from walk(sftp, path)


def matching(sftp: Sftp, pattern: str) -> Found:
    """Files and folders, by the rules of a local glob: `**` spans folders, and `*` skips hidden names."""
    root = fixed_part(pattern)
    return _matching(sftp, root, [part for part in pattern[len(root) :].split("/") if part])


def fixed_part(pattern: str) -> str:
    """The folders before the first wildcard."""
    while glob.has_magic(pattern):
        pattern = posixpath.dirname(pattern)
    return pattern


def _matching(sftp: Sftp, path: str, parts: Sequence[str], attributes: Attributes | None = None) -> Found:
    if not (attributes := _followed(sftp, path, attributes)):
        return
    if not parts:
        yield path, attributes
    elif is_folder(attributes):
        part, *rest = parts
        if not glob.has_magic(part):
            yield from _matching(sftp, posixpath.join(path, part), rest)
            return
        if part == "**":
            yield from _matching(sftp, path, rest or ["*"], attributes)
        for name, inner in _entries(sftp, path):
            if name.startswith(".") and not part.startswith("."):
                continue
            if is_folder(inner) if part == "**" else fnmatchcase(name, part):
                yield from _matching(sftp, posixpath.join(path, name), parts if part == "**" else rest, inner)


def _entries(sftp: Sftp, folder: str) -> list[tuple[str, Attributes]]:
    entries = list(sftp.entries(folder))
    if any("/" in name or "\0" in name or not name for name, _ in entries):
        raise OSError(errno.EIO, "the server lists a name there that no file can have", folder)
    return entries


def _followed(sftp: Sftp, path: str, attributes: Attributes | None) -> Attributes | None:
    known = attributes and not stat.S_ISLNK(attributes.st_mode or 0)
    return attributes if known else sftp.attributes(path)
