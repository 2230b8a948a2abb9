import glob
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.listing import Entry, Listing, listed
from gratum_cli.engine import Batches, Context, Source, Step
from gratum_cli.errors import Failure
from gratum_cli.locations.reading import literal, pattern_of


@command(
    example="gratum files . --glob '*.csv' | gratum clip name",
    holds="the list of files",
    known_as=["ls", "find", "dir"],
)
def files(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Folders, files or globs."), Role.INPUT],
    listing: Listing,
) -> Step:
    """List files: path, name, size and modified."""

    def entries() -> Iterator[Entry]:
        for start in (Path(match) for path in paths for match in _matches(path)):
            is_folder = stat.S_ISDIR(start.stat().st_mode)
            found = _below(start, not listing.no_recursive) if is_folder else [(start, start.name)]
            for path, relative in found:
                if listing.wants(relative) and path.is_file():
                    facts = path.stat()
                    yield Entry(str(path), path.name, facts.st_size, facts.st_mtime)

    def read(ctx: Context) -> Batches:
        return listed(entries(), ctx)

    return Source(read)


def _matches(path: str) -> list[str]:
    if not path:
        raise Failure("the path is empty. Write . for this folder.")
    if (pattern := pattern_of(path)) is None or os.path.exists(path):
        return [literal(path)]
    if not (matches := glob.glob(pattern, recursive=True)):
        raise Failure(f"no file matches {path}.")
    return matches


def _below(folder: Path, recursive: bool, prefix: str = "") -> Iterator[tuple[Path, str]]:
    """Links to folders are not followed, since they can form a loop."""
    for child in list(os.scandir(folder)):
        if child.is_dir(follow_symlinks=False):
            if recursive:
                yield from _below(folder / child.name, recursive, f"{prefix}{child.name}/")
        elif not child.name.endswith(".gratum-partial"):  # what a sink is still writing
            yield folder / child.name, prefix + child.name
