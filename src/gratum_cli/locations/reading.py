"""Wherever a FILE is read."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, BinaryIO

from gratum_cli.engine import Context
from gratum_cli.errors import Failure
from gratum_cli.locations.compression import decompressed
from gratum_cli.locations.names import literal, pattern_of, shown, split_member
from gratum_cli.locations.schemes import after_server, scheme_of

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


def _matches(name: str, pattern: str | None, ctx: Context) -> list[str]:
    if pattern is None or not glob.has_magic(after_server(pattern)) or os.path.exists(name):
        return [name]
    if (plain := split_member(name)) and (patterns := split_member(pattern)):
        archives = _matches(plain[0], patterns[0], ctx)
        if not glob.has_magic(patterns[1]):
            return [f"{archive}::{plain[1]}" for archive in archives]
        return [member for archive in archives for member in _members(archive, plain[1], patterns[1], ctx)]
    scheme = scheme_of(name)
    return list(scheme.load().matches(pattern)) if scheme.globs else [name]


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
        unpacked = decompressed(stream, shown(location), trust_name=not scheme_of(location).web)
        yield unpacked, getattr(stream, "charset", None)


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
    return scheme_of(location).load().open_input(location, ctx)  # type: ignore[no-any-return]
