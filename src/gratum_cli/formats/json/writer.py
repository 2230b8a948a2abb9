"""JSON Lines, and a JSON document: an array with one object a line, unless it is laid out."""

from collections.abc import Iterable
from typing import BinaryIO

import msgspec

from gratum_cli.engine import Batch
from gratum_cli.engine.batches.remote import as_json, ask_workers
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import WriteOptions, single_row


def write_lines(batches: Iterable[Batch], stream: BinaryIO, options: WriteOptions, note: Note) -> None:
    ask_workers(batches, as_json)
    stream.writelines(batch.json() for batch in batches if batch)


def write(batches: Iterable[Batch], stream: BinaryIO, options: WriteOptions, note: Note) -> None:
    if options.single:
        row = single_row(batches).json()
        stream.write(msgspec.json.format(row, indent=2) + b"\n" if options.pretty else row)
        return
    # The array opens with its first row and closes last, so a part of it is never valid JSON.
    started = False
    for block in (batch.json() for batch in batches if batch):
        rows = block[:-1].replace(b"\n", b",\n")
        if options.pretty:
            rows = msgspec.json.format(b"[%b]" % rows, indent=2)[2:-2]
        stream.write((b",\n" if started else b"[\n") + rows)
        started = True
    stream.write(b"\n]\n" if started else b"[]\n")
