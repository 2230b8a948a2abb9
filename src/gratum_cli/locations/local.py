"""Locations on this machine."""

import glob
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from gratum_cli.engine import Context, Filled
from gratum_cli.errors import Failure
from gratum_cli.locations.names import literal, pattern_of
from gratum_cli.locations.output import PARTIAL, Output, Streamed
from gratum_cli.locations.pipes import check_ending, checked
from gratum_cli.locations.schemes import SCHEMES

if TYPE_CHECKING:
    from gratum_cli.locations.listing import Entry, Listing


@contextmanager
def open_input(path: str, ctx: Context) -> Iterator[BinaryIO]:
    if path == "-":
        yield ctx.inputs.stdin()
        return
    if os.path.isdir(path):
        raise Failure(f"{path} is a folder. Name the files in it with a glob: {os.path.join(path, '*')}")
    if "://" in path and not os.path.exists(path):
        raise Failure(f"cannot read {path}. Give a path, - or a location with {'://, '.join(SCHEMES)}://.")
    with open(path, "rb") as file:
        stream = checked(file, path, ctx.inputs)
        try:
            yield stream
        except GeneratorExit:
            check_ending(stream)
            raise


def matches(pattern: str) -> list[str]:
    paths = sorted({path for path in glob.glob(pattern, recursive=True) if not os.path.isdir(path)})
    return [literal(Filled(path)) for path in paths]


def entries(name: str, listing: "Listing") -> Iterator["Entry"]:
    from gratum_cli.locations.listing import Entry

    if not name:
        raise Failure("the path is empty. Write . for this folder.")
    if (pattern := pattern_of(name)) is None or os.path.exists(name):
        starts = [literal(name)]
    elif not (starts := glob.glob(pattern, recursive=True)):
        raise Failure(f"no file matches {name}.")
    aside = _set_aside(name, listing)
    for start in map(Path, starts):
        if any(start.resolve().is_relative_to(folder) for folder in aside):
            continue
        is_folder = stat.S_ISDIR(start.stat().st_mode)
        for path, relative in _below(start, listing) if is_folder else [(start, start.name)]:
            if listing.wants(relative) and path.is_file():
                facts = path.stat()
                yield Entry(str(path), path.name, facts.st_size, facts.st_mtime)


def _set_aside(name: str, listing: "Listing") -> list[Path]:
    """The folders of `move` that a glob could wander into, as opposed to those that it names."""
    root = Path(re.split(r"[*?[]", literal(name))[0]).resolve()
    folders = (Path(folder).resolve() for folder in listing.set_aside)
    return [folder for folder in folders if not root.is_relative_to(folder)]


def _below(folder: Path, listing: "Listing", prefix: str = "") -> Iterator[tuple[Path, str]]:
    """Links to folders are not followed, since they can form a loop."""
    for child in list(os.scandir(folder)):
        if child.is_dir(follow_symlinks=False):
            if not listing.no_recursive and os.path.realpath(child) not in map(
                os.path.realpath, listing.set_aside
            ):
                yield from _below(folder / child.name, listing, f"{prefix}{child.name}/")
        elif not child.name.endswith(PARTIAL):
            yield folder / child.name, prefix + child.name


def open_output(path: str) -> Output:
    from gratum_cli.locations.local_file import LocalFile

    return _Device(open(path, "ab")) if is_special(path) else LocalFile(path)


def move(path: str, target: str) -> bool:
    """A link, unlike a rename, never overwrites."""
    os.makedirs(os.path.dirname(target), exist_ok=True)
    if os.path.lexists(target):
        return False
    try:
        os.link(path, target, follow_symlinks=False)
    except FileExistsError:
        return False
    except (OSError, NotImplementedError):  # another disk, or one without links
        import shutil

        shutil.move(path, target)
    else:
        os.unlink(path)
    return True


def remove(path: str) -> None:
    Path(path).unlink(missing_ok=True)


def is_special(path: str) -> bool:
    """Whether it is a device, a FIFO or a standard stream, which no new file may replace."""
    if path.startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/")):
        return os.path.exists(path)
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


class _Device(Streamed):
    def finish(self) -> int:
        self.stream.flush()
        return 0

    def discard(self) -> None:
        with suppress(OSError):
            self.stream.close()
