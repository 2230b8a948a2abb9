"""The rows of `files`, `archive` and `ssh`, and how files are chosen for them."""

import re
import time
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import NamedTuple

from gratum_cli.engine import BATCH_ROWS, Batches, Context, Table
from gratum_cli.errors import Failure, UsageError
from gratum_cli.locations.names import glob_matches
from gratum_cli.locations.schemes import LOCAL, scheme_of
from gratum_cli.values import show

_UNDECODED = re.compile("[\ud800-\udfff]")


class Entry(NamedTuple):
    path: str  # a location that can be read
    name: str
    size: int
    modified: datetime | float | None  # a number is seconds since 1970


@dataclass
class Listing:
    glob: str | None
    regex: str | None
    no_recursive: bool

    def __post_init__(self) -> None:
        try:
            regex = re.compile(".*" if self.regex is None else self.regex, re.DOTALL)
        except re.error as error:
            raise UsageError(f"--regex {show(self.regex)} is not a regular expression: {error}.") from error
        anchored = regex.pattern.startswith("^") or regex.pattern.endswith("$")
        self._regex_matches = regex.search if anchored else regex.fullmatch
        self.set_aside: Sequence[str] = ()  # subfolders to leave out, since `move` puts files there
        self._latest: float | None = None

    def of_inbox(self, older_than: float | None, ctx: Context) -> "Listing":
        """Without the files that are still arriving, or are done with."""
        listing = copy(self)
        listing.set_aside = list(ctx.inputs.set_aside)
        listing._latest = None if older_than is None else time.time() - older_than
        return listing

    def is_old_enough(self, path: str, modified: datetime | float | None) -> bool:
        if self._latest is None:
            return True
        if modified is None:
            raise Failure(f"--older-than cannot judge {path}, since the server tells no time for it.")
        return (modified.timestamp() if isinstance(modified, datetime) else modified) <= self._latest

    def wants(self, relative: str) -> bool:
        """Whether to list a file, given its path below the start, with `/` between folders."""
        folder, _, name = relative.rpartition("/")
        if (folder and self.no_recursive) or not self._regex_matches(name):
            return False
        if self.glob is None:
            return True
        return glob_matches(relative, self.glob) if "/" in self.glob else fnmatchcase(name, self.glob)


def entries(location: str, listing: Listing) -> Iterable[Entry]:
    """The files that a folder, a file or a glob stands for."""
    scheme = scheme_of(location)
    found = (scheme if scheme.lists else LOCAL).load().entries(location, listing)
    return (entry for entry in found if listing.is_old_enough(entry.path, entry.modified))


def listed(entries: Iterable[Entry], ctx: Context) -> Batches:
    """A row for each entry, sorted by path."""
    ctx.reading.fixed_columns = True
    rows = []
    for number, (path, entry) in enumerate(sorted({entry.path: entry for entry in entries}.items()), 1):
        if _UNDECODED.search(path):
            text = path.encode(errors="surrogateescape").decode(errors="backslashreplace")
            ctx.reject_text(text, number, f"the file name {text} is not valid UTF-8")
        else:
            rows.append((*entry[:3], _iso(entry.modified)))
            if ctx.inputs.set_aside:
                ctx.inputs.listed[path] = entry.size, entry.modified
    for start in range(0, len(rows) or 1, BATCH_ROWS):
        some = rows[start : start + BATCH_ROWS]
        columns = {field: [row[at] for row in some] for at, field in enumerate(Entry._fields)}
        yield Table(columns, range(start + 1, start + len(some) + 1))


def _iso(moment: datetime | float | None) -> str | None:
    if isinstance(moment, int | float):
        moment = datetime.fromtimestamp(moment, UTC)
    return moment.isoformat(timespec="seconds") if moment else None
