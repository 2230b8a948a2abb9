"""What the text of a location tells."""

import glob
import os
import re
from fnmatch import fnmatchcase

from gratum_cli.engine import Filled
from gratum_cli.locations.schemes import LOCAL, after_server, scheme_of


def pattern_of(name: str) -> str | None:
    """The glob that an argument is, if any. A value that was filled in cannot make it one."""
    pattern = name.glob if isinstance(name, Filled) else name
    return _at_home(pattern) if pattern and glob.has_magic(after_server(pattern)) else None


def literal(name: str) -> str:
    """As plain text. A value that was filled in names a file, even if it is `-`."""
    is_dash = isinstance(name, Filled) and name.partition("::")[0] == "-"
    return os.path.join(os.curdir, name) if is_dash else _at_home(str.__str__(name))


def _at_home(path: str) -> str:
    """No shell has replaced the ~ in a quoted glob or in a pipeline's text."""
    return os.path.expanduser(path) if path.startswith(("~/", "~\\")) and not os.path.exists("~") else path


def identity_of(location: str) -> str:
    """The same for two spellings of one path."""
    return os.path.realpath(location) if scheme_of(location) is LOCAL else location


def below(folder: str, path: str) -> str:
    """The location of a file in a folder. `path` has `/` between its parts, and is not quoted."""
    from urllib.parse import quote

    return f"{folder.rstrip('/')}/{quote(path, safe='/=') if scheme_of(folder).quoted else path}"


def shown(location: str) -> str:
    return "stdin" if location == "-" else location


def path_of(location: str) -> str:
    """The part that ends in the file's name: an archive's member, or a URL without its query."""
    if parts := split_member(location):
        return parts[1]
    return re.split("[?#]", after_server(location))[0] if scheme_of(location).web else location


def name_of(location: str) -> str:
    """The file name of a URL or an archive's member, which can lead into no other folder."""
    from urllib.parse import unquote

    path, quoted = path_of(location), scheme_of(location).quoted and not split_member(location)
    return re.split(r"[/\\:]", unquote(path) if quoted else path)[-1]


def split_member(location: str) -> tuple[str, str] | None:
    """The two sides of ARCHIVE::MEMBER."""
    before, _, member = after_server(location).rpartition("::")
    in_query = scheme_of(location).web and "?" in before
    if not before or (in_query and not re.fullmatch(r"[^&=]*(\.[A-Za-z]\w*|\*)", member)):
        return None
    archive = location[: -len(member) - 2].rstrip(":")  # a third colon starts the member's name
    return archive, location[len(archive) + 2 :]


def glob_matches(path: str, pattern: str) -> bool:
    """As a shell matches: `*` stays within a folder, `**` spans folders, and neither finds a dot file."""

    def match(names: list[str], parts: list[str]) -> bool:
        if not names or not parts:
            return not names and not parts
        hidden = names[0].startswith(".") and not parts[0].startswith(".")
        if parts[0] == "**":
            return match(names, parts[1:] or ["*"]) or (not hidden and match(names[1:], parts))
        return not hidden and fnmatchcase(names[0], parts[0]) and match(names[1:], parts[1:])

    return match(path.split("/"), pattern.split("/"))


def located(path: str, folder: str) -> str:
    """A path or glob that starts from a folder, as seen from the working folder."""
    if "://" in path or not folder or path == "-" or path.startswith("~/"):
        return path
    is_glob = glob.has_magic(path) and not os.path.exists(os.path.join(folder, path))
    return os.path.normpath(os.path.join(glob.escape(folder) if is_glob else folder, path))
