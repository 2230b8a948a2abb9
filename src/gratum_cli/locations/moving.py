"""Moving and removing files, wherever they are."""

import os
import re
from itertools import chain, count

from gratum_cli.errors import Failure
from gratum_cli.locations.schemes import LOCAL, scheme_of


def move_into(location: str, folder: str) -> str:
    """Move a file, and return its new name. If its own is taken there, a number is added to it."""
    from urllib.parse import quote, unquote

    scheme = scheme_of(location)
    name = re.split(r"[/\\]" if scheme is LOCAL and os.sep != "/" else "/", location)[-1]
    name = unquote(name, errors="surrogateescape") if scheme.quoted else name
    stem = re.sub(r"(?<=.)(\.[A-Za-z]\w*)+$", "", name)
    for free in chain([name], (f"{stem}-{number}{name[len(stem) :]}" for number in count(2))):
        spelt = quote(free, errors="surrogateescape") if scheme_of(folder).quoted else free
        if scheme.load().move(location, f"{folder.rstrip('/')}/{spelt}"):
            break
    return free


def remove(location: str) -> None:
    """Remove a file now. That it is gone already is no error."""
    if not (scheme := scheme_of(location)).removes:
        raise Failure(f"cannot remove {location}.")
    scheme.load().remove(location)
