"""CSV and TSV."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO

from gratum_cli.engine import Batch, Column
from gratum_cli.formats.csv.records import Records, check_encodable, csv_cells, plain_records
from gratum_cli.formats.csv.stripping import stripped_records
from gratum_cli.formats.tables.flat import Block, Header, Renderer
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.values import counted

_USUAL_DELIMITERS = (",", ";", "\t", "|")
# Without quotes, a reader that finds the dialect itself sees a separator, a title or a blank line in these.
_misleads_as_name = re.compile(r"[,;\t|]|^(?:[ #<\ufeff]|(?i:sep=))").search
_misleads_alone = re.compile(r'[^",;\t|]*+[,;\t|]|[\s\x1a]*+$').match
_split_records = re.compile(r'((?:[^"\r\n]++|"[^"]*+")*+)\r?\n').findall


def write(batches: Iterable[Batch], stream: BinaryIO, layout: WriteOptions, note: Note) -> None:
    header, layout = Header(layout.columns), layout._replace(known_types=dict)  # which workers cannot be sent
    stripped = partial(stripped_records, layout) if _is_usual(layout) else None
    with header.settled(batches, Renderer(partial(_records, layout), stripped)) as parts:
        if header.names:
            stream.writelines(_encoded(_chunks(parts, list(header.names), layout, note), layout))


def _is_usual(layout: WriteOptions) -> bool:
    """Whether any character can be written, cells are only quoted where they must be, and no number is."""
    changes_cells = layout.quote_all or layout.decimal_comma or layout.excel
    return layout.encoding.startswith("utf") and layout.delimiter in _USUAL_DELIMITERS and not changes_cells


def _records(layout: WriteOptions, block: Block) -> Records:
    if _is_usual(layout) and any(column.in_arrow for column in block.columns.values()):
        from gratum_cli.formats.csv.arrow.records import arrow_records

        return arrow_records(layout, block)
    return plain_records(layout, block)


def _chunks(parts: Iterator[Records], names: list[str], layout: WriteOptions, note: Note) -> Iterator[bytes]:
    heading = b""  # it waits for the first rows, so that a step that breaks before them prints nothing
    guarded = 0
    if layout.header:
        heading, guarded = _heading(names, layout)
    for width, text, count in parts:
        yield heading + _completed(text, width, len(names), layout)
        heading, guarded = b"", guarded + count
    yield heading
    if guarded:
        cells = counted(guarded, "cell")
        note(f"put ' before {cells} that a spreadsheet would take for a formula; --exact leaves it out")


def _heading(names: list[str], layout: WriteOptions) -> tuple[bytes, int]:
    """The header line, and how many of its names got a guard."""
    if not layout.encoding.startswith("utf"):
        check_encodable(Block([0], {name: Column([name]) for name in names}), layout.encoding)
    bare, guarded = csv_cells(Column(names), layout)
    quoted, _ = csv_cells(Column(names), layout._replace(quote_all=True))
    titles = (safe if _misleads_as_name(name) else title for name, title, safe in zip(names, bare, quoted))
    line = (layout.delimiter.join(titles) + layout.line_end).encode()
    return _completed(line, len(names), len(names), layout), guarded


def _completed(data: bytes, width: int, full_width: int, layout: WriteOptions) -> bytes:
    """With empty cells for the columns that came later."""
    if width == full_width > 1:
        return data
    empty = '""' if layout.quote_all else ""
    lines = [line or empty for line in _split_records(data.decode())]
    if full_width == 1:
        lines = [f'"{line}"' if _misleads_alone(line) else line for line in lines]
    end = (layout.delimiter + empty) * (full_width - max(width, 1)) + layout.line_end
    return (end.join(lines) + end).encode()


def _encoded(chunks: Iterator[bytes], layout: WriteOptions) -> Iterator[bytes]:
    encoding = "utf-8-sig" if layout.excel and layout.bom and layout.encoding == "utf-8" else layout.encoding
    return chunks if encoding == "utf-8" else codecs.iterencode(map(bytes.decode, chunks), encoding)
