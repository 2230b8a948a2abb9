"""JSON Lines files."""

from collections.abc import Iterator
from typing import BinaryIO

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.context import Context
from gratum_cli.formats.json_lines import parse_blocks
from gratum_cli.formats.text import read_blocks


def read(stream: BinaryIO, name: str, ctx: Context, options: None = None) -> Iterator[Batch]:
    return parse_blocks(read_blocks(stream, name, ctx.note), ctx, ctx.wanted, name)
