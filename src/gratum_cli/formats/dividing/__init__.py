"""Whether a source's input is worth dividing among workers. What does that is loaded only then."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from gratum_cli.engine import Batch, Context
from gratum_cli.formats.text import Divisible, check_encoding
from gratum_cli.locations.steady import SteadyFile

LARGE_BYTES = 2**24  # from here on workers pay for their start


def shared_blocks(
    stream: BinaryIO, name: str, ctx: Context, encoding: str | None, size: int, rows: Divisible
) -> Iterator[bytes | Batch] | None:
    """For a large local file: its blocks, with batches in place of those that workers have read."""
    is_local = isinstance(getattr(stream, "raw", None), SteadyFile)
    if not is_local or os.fstat(stream.fileno()).st_size < (size if ctx.reading.cluster else LARGE_BYTES):
        return None
    from gratum_cli.engine.workers.sharing import sharing_of
    from gratum_cli.formats.dividing.ranges import Ranges

    if check_encoding(encoding or "utf-8") != "utf-8" or not (sharing := sharing_of(ctx)):
        return None
    return Ranges(stream, name, size, rows, sharing).read(ctx, encoding)


def shared_files(locations: Sequence[str], reader: Any, ctx: Context) -> Iterator[Batch] | None:
    """For many files that are large together: their rows, some of which workers have read."""
    sizes = [os.path.getsize(path) if os.path.isfile(path) else 0 for path in locations]
    if len(sizes) < 2 or (sum(sizes) < LARGE_BYTES // 2 and not ctx.reading.cluster):
        return None
    from gratum_cli.engine.workers.sharing import sharing_of
    from gratum_cli.formats.dividing.whole_files import read_files

    sharing = sharing_of(ctx)
    return read_files(locations, reader, LARGE_BYTES, sharing, ctx) if sharing else None
