"""JSON Lines, and a JSON array with one object a line."""

from collections.abc import Iterable
from typing import BinaryIO

from gratum_cli.engine import Batch
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import WriteOptions


def write_lines(batches: Iterable[Batch], stream: BinaryIO, options: WriteOptions, note: Note) -> None:
    stream.writelines(batch.json() for batch in batches if batch)


def write(batches: Iterable[Batch], stream: BinaryIO, options: WriteOptions, note: Note) -> None:
    # The array opens with its first row and closes last, so a part of it is never valid JSON.
    started = False
    for block in (batch.json() for batch in batches if batch):
        stream.write((b",\n" if started else b"[\n") + block[:-1].replace(b"\n", b",\n"))
        started = True
    stream.write(b"\n]\n" if started else b"[]\n")
