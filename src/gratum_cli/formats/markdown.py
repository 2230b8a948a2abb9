"""A Markdown table, in which no text from the data is markup."""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from gratum_cli.engine import Batch
from gratum_cli.engine.batches.texts import texts_of
from gratum_cli.formats.tables.flat import Block, Header, Renderer
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import WriteOptions

_MARKUP = r"\x00-\x1f\x7f-\x9f\\`*\[\]<>|~&$"
_DOUBTFUL = re.compile(f"[{_MARKUP}_]")
# An underscore inside a word is no emphasis, so snake_case stays readable.
_SPECIAL = re.compile(rf"\r\n|[{_MARKUP}]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "\n": "<br>", "\r": "<br>", "\r\n": "<br>"}


def write(batches: Iterable[Batch], stream: BinaryIO, options: WriteOptions, note: Note) -> None:
    header = Header(options.columns)
    with header.settled(batches, Renderer(_part)) as parts:
        if header.names:
            _write_parts(parts, list(header.names), stream)


def _write_parts(parts: Iterator[tuple[int, list[str]]], names: list[str], stream: BinaryIO) -> None:
    heading = f"| {' | '.join(map(_escape, names))} |\n|{' --- |' * len(names)}\n"
    for width, records in parts:
        end = "  |" * (len(names) - width) + "\n"
        stream.write((heading + end.join(records) + end).encode())
        heading = ""
    stream.write(heading.encode())


def _part(block: Block) -> tuple[int, list[str]]:
    columns = [
        list(map(_escape, cells)) if _DOUBTFUL.search("".join(cells)) else cells
        for cells in map(texts_of, block.columns.values())
    ]
    return len(columns), [f"| {' | '.join(cells)} |" for cells in zip(*columns)] or ["|"] * len(block.numbers)


def _escape(text: str) -> str:
    return _SPECIAL.sub(_escaped, text)


def _escaped(found: re.Match[str]) -> str:
    special = found[0]
    return _ENTITIES.get(special) or (f"\\{special}" if special.isprintable() else f"&#{ord(special)};")
