from collections.abc import Iterator
from typing import BinaryIO

from gratum_cli.commands import command
from gratum_cli.commands.sources._files import Files
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.context import Context
from gratum_cli.engine.errors import UsageError
from gratum_cli.engine.step import Step
from gratum_cli.formats import format_of, readers


@command(example="gratum read customers.csv events.jsonl", known_as=["cat", "open"])
def read(files: Files) -> Step:
    """Read files of any format, by their extensions."""

    def parse(stream: BinaryIO, name: str, ctx: Context) -> Iterator[Batch]:
        if (format := format_of(name)) is None:
            raise UsageError(f"the name {name} does not tell its format.")
        return readers.read(format, stream, name, ctx)

    return files.source(parse)
