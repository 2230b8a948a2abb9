"""CSV, as people really save it."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

from gratum_cli.engine.batches import Batch, Table
from gratum_cli.engine.context import Context
from gratum_cli.engine.values import is_plain_number, to_number
from gratum_cli.formats import extension_of
from gratum_cli.formats.readers.header import field_names
from gratum_cli.formats.text import read_blocks


@dataclass
class Options:
    delimiter: str | None = None
    strict: bool = False
    text: bool = False


def read(stream: BinaryIO, name: str, ctx: Context, options: Options | None = None) -> Iterator[Batch]:
    options = options or Options()
    lines = (
        line for block in read_blocks(stream, name, ctx.note) for line in io.StringIO(block.decode(), "")
    )
    reader = csv.reader(lines, delimiter=options.delimiter or ("\t" if extension_of(name) == "tsv" else ","))
    names = field_names(next(reader, []))
    numbered = ((reader.line_num, row) for row in reader if row)
    numeric: list[bool] = []
    while (some := list(islice(numbered, 10_000))) or (names and not numeric):
        columns = [[row[at] if at < len(row) else "" for _, row in some] for at in range(len(names))]
        numeric = numeric or [
            not options.text and any(cells) and all(map(is_plain_number, filter(None, cells)))
            for cells in columns
        ]
        typed = [
            [(to_number(cell) if is_plain_number(cell) else cell or None) for cell in cells]
            if flag
            else cells
            for cells, flag in zip(columns, numeric)
        ]
        yield Table(dict(zip(names, typed))).numbered([number for number, _ in some], name)
