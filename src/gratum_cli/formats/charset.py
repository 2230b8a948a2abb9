"""The encoding that a web server names."""

import codecs
from itertools import chain
from typing import BinaryIO

from gratum_cli.engine import Context
from gratum_cli.formats.text import read_blocks
from gratum_cli.locations.chunks import chunks_of, stream_of


def from_charset(stream: BinaryIO, charset: str | None, name: str, ctx: Context) -> BinaryIO:
    """The text as UTF-8. A BOM which says that it is so already counts for more than the server's word."""
    if charset is None:
        return stream
    head = stream.read(len(codecs.BOM_UTF8))
    stream = stream_of(chain([head], chunks_of(stream)))
    if head == codecs.BOM_UTF8:
        return stream
    ctx.note(f"read the text as {charset}, which its server names")
    return stream_of(read_blocks(stream, name, ctx.note, charset))
