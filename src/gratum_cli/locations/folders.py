"""The files of a folder, wherever it is. A scheme needs only globs for that."""

import os
from collections.abc import Iterator

from gratum_cli.errors import Failure
from gratum_cli.locations.names import below, split_member
from gratum_cli.locations.schemes import LOCAL, after_server, scheme_of


def files_below(folder: str) -> dict[str, str]:
    """The location of each file that is not hidden, by its path within the folder, in order."""
    from urllib.parse import unquote

    if (scheme := scheme_of(folder)) is LOCAL:
        return dict(sorted(_local_files(folder))) if os.path.isdir(folder) else {}
    depth = after_server(folder).rstrip("/").count("/") + 1
    paths = {after_server(file).split("/", depth)[-1]: file for file in _matches(folder, "**")}
    return {unquote(path) if scheme.quoted else path: file for path, file in paths.items()}


def has_file(folder: str, name: str) -> bool:
    if scheme_of(folder) is LOCAL:
        return os.path.isfile(below(folder, name))
    return bool(_matches(folder, f"{name[:-1]}[{name[-1]}]"))


def may_be_folder(location: str) -> bool:
    """No server is asked, so a remote folder with a dot in its name must end in a slash."""
    if (scheme := scheme_of(location)) is LOCAL:
        return os.path.isdir(location)
    return scheme.globs and not split_member(location) and "." not in location.rpartition("/")[2]


def _matches(folder: str, pattern: str) -> list[str]:
    return list(scheme_of(folder).load().matches(f"{folder.rstrip('/')}/{pattern}"))


def _local_files(folder: str) -> Iterator[tuple[str, str]]:
    """A glob would pass over a folder that it may not read."""

    def fail(error: OSError) -> None:
        raise Failure(f"cannot read {error.filename}: {error.strerror}.") from error

    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        inner = parent[len(folder) :].replace(os.sep, "/")
        for path in (f"{inner}/{name}".lstrip("/") for name in names if not name.startswith(".")):
            yield path, below(folder, path)
