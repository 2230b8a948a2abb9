"""CSV and TSV."""

import codecs
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate
from typing import BinaryIO

from gratum_cli.engine.batches import Batch, Column
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import Layout
from gratum_cli.formats.writers.csv_records import is_usual, records
from gratum_cli.formats.writers.flat import Block, Header, in_arrow

# Some rows, written before the last column was known: their columns, each record's length, and their lines.
Part = tuple[int, list[int], bytes]


def write(batches: Iterable[Batch], stream: BinaryIO, layout: Layout, note: Note) -> None:
    header = Header(layout.columns)
    with header.settled(batches, partial(_part, layout)) as parts:
        if header.names:
            chunks = _chunks(parts, list(header.names), layout)
            stream.writelines(_encoded(chunks, layout))


def _part(layout: Layout, block: Block) -> Part:
    if layout.encoding == "utf-8" and is_usual(layout) and any(map(in_arrow, block.columns.values())):
        from gratum_cli.formats.writers.csv_arrow import arrow_records

        return len(block.columns), *arrow_records(block, layout)
    lines = records(block, layout)
    return len(block.columns), list(map(len, lines)), (layout.line_end.join(lines) + layout.line_end).encode()


def _chunks(parts: Iterator[Part], names: list[str], layout: Layout) -> Iterator[bytes]:
    heading = b""  # it waits for the first rows, so that a step that breaks before them prints nothing
    if layout.header:
        titles = Block([0], {name: Column([name]) for name in names})
        heading = _completed(_part(layout, titles), len(names), layout)
    for part in parts:
        yield heading + _completed(part, len(names), layout)
        heading = b""
    yield heading


def _completed(part: Part, full_width: int, layout: Layout) -> bytes:
    """With empty cells for the columns that came later."""
    width, lengths, data = part
    if width == full_width > 1:
        return data
    text, empty = data.decode(), '""' if layout.quote_all else ""
    starts = accumulate((length + len(layout.line_end) for length in lengths), initial=0)
    lines = [text[start : start + length] or empty for start, length in zip(starts, lengths)]
    if full_width == 1:  # readers skip a blank line
        lines = [line if line.strip() else f'"{line}"' for line in lines]
    end = (layout.delimiter + empty) * (full_width - max(width, 1)) + layout.line_end
    return (end.join(lines) + end).encode()


def _encoded(chunks: Iterator[bytes], layout: Layout) -> Iterator[bytes]:
    encoding = "utf-8-sig" if layout.excel and layout.encoding == "utf-8" else layout.encoding
    return chunks if encoding == "utf-8" else codecs.iterencode(map(bytes.decode, chunks), encoding)
