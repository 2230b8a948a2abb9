"""Wherever a FILE is read."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO

from gratum_cli.engine import Context, Filled
from gratum_cli.errors import Failure
from gratum_cli.locations import pipes
from gratum_cli.locations.compression import decompressed
from gratum_cli.locations.names import after_server, scheme_of, split_member

if TYPE_CHECKING:
    from gratum_cli.locations.archives import Archive


def expand(names: Sequence[str], ctx: Context) -> list[str]:
    """The locations that FILE arguments stand for; stdin if there is none."""
    locations = []
    for name in names or ["-"]:
        if not (matches := _matches(literal(name), pattern_of(name), ctx)):
            raise Failure(f"no file matches {name}.")
        locations += matches
    return locations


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


def _matches(name: str, pattern: str | None, ctx: Context) -> list[str]:
    if pattern is None or not glob.has_magic(after_server(pattern)) or os.path.exists(name):
        return [name]
    if (plain := split_member(name)) and (patterns := split_member(pattern)):
        archives = _matches(plain[0], patterns[0], ctx)
        if not glob.has_magic(patterns[1]):
            return [f"{archive}::{plain[1]}" for archive in archives]
        return [member for archive in archives for member in _members(archive, plain[1], patterns[1], ctx)]
    if scheme := scheme_of(name):
        return [name] if scheme == "http" else list(import_module(f"{__package__}.sftp").matches(pattern))
    paths = sorted({path for path in glob.glob(pattern, recursive=True) if not os.path.isdir(path)})
    return [literal(Filled(path)) for path in paths]


def _members(archive: str, name: str, pattern: str, ctx: Context) -> list[str]:
    if (outer := _find_member(archive, ctx)) and outer[1] not in open_archive(outer[0], ctx):
        archive, name, pattern = outer[0], f"{outer[1]}::{name}", f"{glob.escape(outer[1])}::{pattern}"
    return [f"{archive}::{member}" for member in open_archive(archive, ctx).matching(name, pattern)]


@contextmanager
def open_input(location: str, ctx: Context) -> Iterator[BinaryIO]:
    """The bytes at a location, unpacked, as a buffered stream that may not be seekable."""
    with open_with_charset(location, ctx) as (stream, _):
        yield stream


@contextmanager
def open_with_charset(location: str, ctx: Context) -> Iterator[tuple[BinaryIO, str | None]]:
    """Also the encoding that a web server names for them."""
    with open_packed(location, ctx) as stream:
        # A web server may send x.gz as an encoding of x, which arrives unpacked.
        unpacked = decompressed(stream, shown(location), trust_name=scheme_of(location) != "http")
        yield unpacked, getattr(stream, "charset", None)


def shown(location: str) -> str:
    return "stdin" if location == "-" else location


def open_archive(location: str, ctx: Context) -> "Archive":
    from gratum_cli.locations.archives import recent

    return recent(location, ctx, open_input)


def _find_member(location: str, ctx: Context) -> tuple[str, str] | None:
    """The archive and its member. In `a.zip::b::c`, that is `b::c` unless only `b` is there."""
    if not (parts := split_member(location)) or os.path.exists(location):
        return None
    if outer := _find_member(parts[0], ctx):
        archive, whole = open_archive(outer[0], ctx), f"{outer[1]}::{parts[1]}"
        if whole in archive or outer[1] not in archive:
            return outer[0], whole
    return parts


def open_packed(location: str, ctx: Context) -> AbstractContextManager[BinaryIO]:
    """The bytes at a location as they are, still compressed."""
    if parts := _find_member(location, ctx):
        return open_archive(parts[0], ctx).open(parts[1])
    if scheme := scheme_of(location):
        return import_module(f"{__package__}.{scheme}").open_input(location, ctx)  # type: ignore[no-any-return]
    return _open_local(location, ctx)


@contextmanager
def _open_local(path: str, ctx: Context) -> Iterator[BinaryIO]:
    if path == "-":
        yield ctx.inputs.stdin()
        return
    if os.path.isdir(path):
        raise Failure(f"{path} is a folder. Name the files in it with a glob: {os.path.join(path, '*')}")
    with open(path, "rb") as file:
        stream = pipes.checked(file, path, ctx.inputs)
        try:
            yield stream
        except GeneratorExit:
            pipes.check_ending(stream)
            raise
