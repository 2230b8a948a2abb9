"""The files that `ssh` lists and fetches."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from gratum_cli.engine import Context
from gratum_cli.errors import Failure
from gratum_cli.locations.listing import Entry, Listing
from gratum_cli.locations.names import pattern_of
from gratum_cli.locations.output import PARTIAL
from gratum_cli.locations.schemes import LOCAL, SCHEMES, scheme_of
from gratum_cli.locations.sftp.address import Address
from gratum_cli.locations.sftp.connections import connected
from gratum_cli.locations.sftp.download import file_chunks, glob_of
from gratum_cli.locations.sftp.listing import fixed_part, matching, walk
from gratum_cli.locations.sftp.moving import path_in
from gratum_cli.locations.sftp.protocol import Attributes, Sftp, is_folder
from gratum_cli.locations.writing import open_unstaged


def location_of(place: str) -> tuple[Address, str | None]:
    """The address, and its path as a glob if it is one."""
    address, pattern = Address.of_argument(place), pattern_of(place)
    if pattern and scheme_of(pattern) is not LOCAL:
        return address, glob_of(pattern)
    return address, pattern and Address.of_argument(pattern).path


def entries_at(location: str, listing: Listing) -> Iterator[Entry]:
    """For `files`, and for whatever else lists a location."""
    address, pattern = location_of(location)
    for path, (_, attributes) in _chosen(address, pattern, listing).items():
        yield _entry(address.url(path), path, attributes)


def entries(
    address: Address, pattern: str | None, listing: Listing, folder: str | None, ctx: Context
) -> Iterator[Entry]:
    fetched: dict[tuple[int, int], str] = {}
    for path, (relative, attributes) in sorted(_chosen(address, pattern, listing).items()):
        if folder is None:
            location = address.url(path)
        else:
            location = _place_in(folder, relative)
            if (identity := _identity(location)) and identity in fetched:
                raise Failure(
                    f"the remote files {fetched[identity]} and {relative} would be one file in {folder}, "
                    "as on a disk that ignores case. Fetch them to different folders, with --glob."
                )
            _fetch(replace(address, path=path), location, attributes, ctx)
            if identity := _identity(location):
                fetched[identity] = relative
        yield _entry(location, path, attributes)


def _entry(location: str, path: str, attributes: Attributes) -> Entry:
    name = posixpath.basename(path).encode(errors="surrogateescape").decode(errors="backslashreplace")
    return Entry(location, name, attributes.st_size, attributes.st_mtime)


def _chosen(address: Address, pattern: str | None, listing: Listing) -> dict[str, tuple[str, Attributes]]:
    """For each file's whole path, its path below the folder that was named, and its attributes."""
    with connected(address) as sftp:
        if attributes := sftp.attributes(address.path):
            starts = [(address.path, attributes)]
            root = address.path if is_folder(attributes) else posixpath.dirname(address.path)
        elif pattern and (starts := list(matching(sftp, pattern))):
            root = fixed_part(pattern)
        else:
            raise Failure(f"{address.shown(address.path)}: no such file or folder.")
        home = "" if address.path.startswith("/") else sftp.real_path("")
        chosen, done = {}, _set_aside(sftp, root, listing)
        for start, attributes in starts:
            in_folder = is_folder(attributes)
            found = walk(sftp, start, not listing.no_recursive) if in_folder else [(start, attributes)]
            for path, facts in found:
                below = path[len(start) :].lstrip("/") if in_folder else posixpath.basename(path)
                relative = path[len(root) :].lstrip("/")
                wanted = listing.wants(below) and not path.endswith(PARTIAL) and not relative.startswith(done)
                if wanted and listing.is_old_enough(path, facts.st_mtime):
                    chosen[posixpath.join(home, path)] = relative, facts
    return chosen


def _set_aside(sftp: Sftp, start: str, listing: Listing) -> tuple[str, ...]:
    """How the paths below `start` begin that are in a folder of `move`."""
    folders = [
        path_in(folder) for folder in listing.set_aside if scheme_of(folder) in (LOCAL, SCHEMES["sftp"])
    ]
    real = [sftp.real_path(folder) for folder in folders if sftp.attributes(folder)]
    return tuple(posixpath.relpath(folder, sftp.real_path(start)) + "/" for folder in real)


def _place_in(folder: str, relative: str) -> str:
    """Also a link in the folder, or a name that only Windows reads as a path, must not lead out of it."""
    path = os.path.join(folder, *relative.split("/"))
    if not os.path.realpath(path).startswith(os.path.join(os.path.realpath(folder), "")):
        raise Failure(f"the remote file {relative} would be written outside {folder}, so it was not fetched.")
    return path


def _identity(path: str) -> tuple[int, int] | None:
    """The disk itself knows best which names it takes for one. Some do not number their files."""
    status = os.stat(path) if os.path.exists(path) else None
    return (status.st_dev, status.st_ino) if status and status.st_ino else None


def _fetch(address: Address, path: str, attributes: Attributes, ctx: Context) -> None:
    with open_unstaged(path, ctx, local_file=True) as copy, closing(file_chunks(address)) as chunks:
        copy.stream.writelines(chunks)
        copy.stream.flush()
        copy.commit()
    if attributes.st_mtime is not None:
        os.utime(path, (attributes.st_mtime, attributes.st_mtime))
