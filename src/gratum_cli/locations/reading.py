"""Wherever a FILE is read."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

from gratum_cli.engine.context import Context
from gratum_cli.engine.errors import Failure
from gratum_cli.engine.words import Filled
from gratum_cli.locations import pipes


def expand(names: Sequence[str]) -> list[str]:
    """The locations that FILE arguments stand for; stdin if there is none."""
    return [location for name in names or ["-"] for location in _matches(name)]


def _matches(name: str) -> list[str]:
    pattern = name.glob if isinstance(name, Filled) else name if glob.has_magic(name) else None
    if pattern is None or os.path.exists(name):
        return [literal(name)]
    matches = sorted(path for path in glob.glob(pattern, recursive=True) if not os.path.isdir(path))
    if not matches:
        raise Failure(f"no file matches {name}.")
    return matches


def literal(name: str) -> str:
    """A value that was filled in names a file, even if it is `-`."""
    return os.path.join(os.curdir, name) if isinstance(name, Filled) and name == "-" else str(name)


@contextmanager
def open_input(location: str, ctx: Context) -> Iterator[BinaryIO]:
    """The bytes at a location, as a buffered stream that may not be seekable."""
    if location == "-":
        yield ctx.session.streams.input()
        return
    with open(location, "rb") as file:
        stream = pipes.checked(file, ctx.session)
        try:
            yield stream
        except GeneratorExit:
            pipes.hear_so_far(stream)
            raise
