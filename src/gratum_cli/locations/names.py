"""What the text of a location tells."""

import re
from fnmatch import fnmatchcase

_SERVER = re.compile(r"(https?|sftp)://[^/?#]*", re.IGNORECASE)


def scheme_of(location: str) -> str | None:
    """`http` (for https too), `sftp`, or None for what is on this machine."""
    server = _SERVER.match(location)
    return server[1].lower().removesuffix("s") if server else None


def after_server(location: str) -> str:
    """The location without its scheme, user and host, where `[::1]` is neither a glob nor an archive."""
    server = _SERVER.match(location)
    return location[server.end() :] if server else location


def split_member(location: str) -> tuple[str, str] | None:
    """The two sides of ARCHIVE::MEMBER."""
    before, _, member = after_server(location).rpartition("::")
    in_query = scheme_of(location) == "http" and "?" in before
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
