"""CSV and TSV."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO

from msgspec import Raw

from gratum_cli.engine.batches import Batch, Column
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import Layout
from gratum_cli.formats.writers.csv_records import is_usual, records, stripped
from gratum_cli.formats.writers.flat import Block, Header, Renderer

Part = tuple[int, bytes]  # some rows, written before the last column was known: their width, and their lines
_split_records = re.compile(r'((?:[^"\r\n]++|"[^"]*+")*+)\r?\n').findall


def write(batches: Iterable[Batch], stream: BinaryIO, layout: Layout, note: Note) -> None:
    header = Header(layout.columns)
    strips = layout.encoding.startswith("utf") and is_usual(layout)
    renderer = Renderer(partial(_part, layout), partial(_stripped_part, layout) if strips else None)
    with header.settled(batches, renderer) as parts:
        if header.names:
            chunks = _chunks(parts, list(header.names), layout)
            stream.writelines(_encoded(chunks, layout))


def _part(layout: Layout, block: Block) -> Part:
    in_arrow = any(column.in_arrow for column in block.columns.values())
    if in_arrow and layout.encoding == "utf-8" and is_usual(layout):
        from gratum_cli.formats.writers.csv_arrow import arrow_records

        return len(block.columns), arrow_records(block, layout)
    return len(block.columns), records(block, layout)


def _stripped_part(layout: Layout, width: int, rows: Iterator[tuple[Raw, ...]]) -> Part:
    return width, stripped(rows, layout)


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
    width, data = part
    if width == full_width > 1:
        return data
    empty = '""' if layout.quote_all else ""
    lines = [line or empty for line in _split_records(data.decode())]
    if full_width == 1:  # readers skip a blank line
        lines = [line if line.strip() else f'"{line}"' for line in lines]
    end = (layout.delimiter + empty) * (full_width - max(width, 1)) + layout.line_end
    return (end.join(lines) + end).encode()


def _encoded(chunks: Iterator[bytes], layout: Layout) -> Iterator[bytes]:
    encoding = "utf-8-sig" if layout.excel and layout.encoding == "utf-8" else layout.encoding
    return chunks if encoding == "utf-8" else codecs.iterencode(map(bytes.decode, chunks), encoding)
