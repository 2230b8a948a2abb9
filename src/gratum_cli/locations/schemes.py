"""The table of location schemes. A new one is a module with the functions named here, and a line."""

import re
from importlib import import_module
from types import ModuleType
from typing import NamedTuple


class Scheme(NamedTuple):
    module: str  # has open_input(location, ctx): a context manager that gives a stream of bytes
    globs: bool = False  # has matches(pattern): the locations of the files that match, sorted
    lists: bool = False  # has entries(location, listing): an Entry for each file that `files` shows
    writes: bool = False  # has open_output(location): an Output
    direct: bool = False  # has open_direct(location): an Output that needs no renaming, for `save --direct`
    # Has move(location, target): False if the target is taken. That may be a plain path on the same server.
    moves: bool = False
    removes: bool = False  # has remove(location), for which a file that is gone already is no error
    quoted: bool = False  # its paths are percent-encoded
    web: bool = False  # a query may follow the path, and the server may undo the compression

    def load(self) -> ModuleType:
        return import_module(self.module, __package__)


LOCAL = Scheme(".local", globs=True, lists=True, writes=True, moves=True, removes=True)
SCHEMES = {
    "http": Scheme(".http", quoted=True, web=True),
    "https": Scheme(".http", quoted=True, web=True),
    "s3": Scheme(".s3", globs=True, lists=True, writes=True, moves=True, removes=True),
    "sftp": Scheme(
        ".sftp", globs=True, lists=True, writes=True, direct=True, moves=True, removes=True, quoted=True
    ),
}


def scheme_of(location: str) -> Scheme:
    name, is_url, _ = location.partition("://")
    return SCHEMES.get(name.lower(), LOCAL) if is_url else LOCAL


def after_server(location: str) -> str:
    """The location without its scheme, user and host, where `[::1]` is neither a glob nor an archive."""
    return location if scheme_of(location) is LOCAL else re.sub("^.*?://[^/?#]*", "", location, count=1)
