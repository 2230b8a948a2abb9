"""Reading remote files."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import BinaryIO

from gratum_cli.engine import Context
from gratum_cli.locations.chunks import stream_of
from gratum_cli.locations.schemes import after_server
from gratum_cli.locations.sftp.address import Address
from gratum_cli.locations.sftp.connections import connected
from gratum_cli.locations.sftp.listing import matching
from gratum_cli.locations.sftp.protocol import is_folder


@contextmanager
def open_input(url: str, ctx: Context) -> Iterator[BinaryIO]:
    address = Address.of_url(url)
    ctx.inputs.add(address.url(address.path))
    with closing(file_chunks(address)) as chunks:
        yield stream_of(chain([next(chunks, b"")], chunks))  # so that a missing file fails here


def file_chunks(address: Address) -> Generator[bytes, None, None]:
    with connected(address) as sftp:
        yield from sftp.download(address.path)


def matches(pattern: str) -> list[str]:
    """The files that a location stands for. A wildcard that is percent-encoded is an ordinary character."""
    address = Address.of_url(pattern)
    with connected(address) as sftp:
        if sftp.attributes(address.path):
            return [pattern]
        found = {path for path, attributes in matching(sftp, glob_of(pattern)) if not is_folder(attributes)}
    return [address.url(path, with_password=True) for path in sorted(found)]


def glob_of(url: str) -> str:
    """A location's path as a glob."""
    path = after_server(url)
    return Address.of_url(url.removesuffix(path) + re.sub("(?i)%2A|%3F|%5B", r"[\g<0>]", path)).path
