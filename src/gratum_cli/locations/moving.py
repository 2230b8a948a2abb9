"""Moving and removing files, wherever they are."""

import os
import re
from itertools import chain, count

from gratum_cli.errors import Failure
from gratum_cli.locations.names import split_member
from gratum_cli.locations.schemes import LOCAL, scheme_of


def why_unmovable(location: str, folder: str) -> str | None:
    """What is known, without asking a server, to keep a file from being moved."""
    scheme = scheme_of(location)
    if scheme is LOCAL and not os.path.isfile(location):
        return "there is no such file"
    if not scheme.moves or (scheme is not LOCAL and split_member(location)):
        return "it is no file in a folder"
    if "://" in folder and (scheme is LOCAL or scheme_of(folder) is not scheme):
        return f"it is not on the same server as {folder}"
    return None


def move_into(location: str, folder: str) -> str | None:
    """Move a file. If its name is taken there, a number is added to it, and the new name is returned."""
    from urllib.parse import quote, unquote

    scheme = scheme_of(location)
    if scheme is LOCAL and os.path.realpath(os.path.dirname(location)) == os.path.realpath(folder):
        return None
    name = os.path.basename(location)
    name = unquote(name, errors="surrogateescape") if scheme.quoted else name
    stem = re.sub(r"(?<=.)(\.[A-Za-z]\w*)+$", "", name)
    for free in chain([name], (f"{stem}-{number}{name[len(stem) :]}" for number in count(2))):
        spelt = quote(free, errors="surrogateescape") if scheme_of(folder).quoted else free
        if scheme.load().move(location, f"{folder.rstrip('/')}/{spelt}"):
            break
    return None if free == name else free


def remove(location: str) -> None:
    """Remove a file now. That it is gone already is no error."""
    if not (scheme := scheme_of(location)).removes:
        raise Failure(f"cannot remove {location}.")
    scheme.load().remove(location)
