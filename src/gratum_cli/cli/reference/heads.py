"""The names of the fields in a local file, from its head alone."""

import glob
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from io import BytesIO
from itertools import islice
from typing import Any, BinaryIO

from gratum_cli.cli.declare import command, declare
from gratum_cli.engine import Batch, Context, Scope
from gratum_cli.engine.pipeline import StepContext, execute
from gratum_cli.engine.session import Session
from gratum_cli.engine.words import Words
from gratum_cli.formats import FORMATS, Format, extension_of, load, readable
from gratum_cli.formats.text import read_blocks
from gratum_cli.locations.compression import decompressed

_HEAD_BYTES = 2**18
_HEAD_LINES = 100
_OBJECTS_TRIED = 5
_WHOLE_LINES = re.compile(rb"(.*\n\0?)?", re.DOTALL)  # in UTF-16 a line ends with two bytes
# The options that say where the names are. No other is passed on, so no code runs and no file is written.
_LAYOUT = {"delimiter", "skip", "comment", "header_rows", "columns", "no_header", "sheet", "path", "widths"}


def fields_in(words: Words) -> list[str]:
    """Of the files that these words name. Their options count if they start with a format's command."""
    names = []
    for path in filter(None, map(_local_file, words[1:])):
        with suppress(Exception):  # a Tab has nowhere to complain
            names += _fields(path, words)
    return names


def _local_file(word: str) -> str | None:
    path = os.path.expanduser(word)
    return next(filter(os.path.isfile, [path, *islice(glob.iglob(path), 1)]), None)


def _fields(path: str, words: Words) -> list[str]:
    given: Mapping[str, Any] = {}
    name = words[0] if words[0] in FORMATS else "read"
    with suppress(Exception):
        given = command(name).split(words[1:]) if name == words[0] else {}
    format = readable(given.get("format") or name) or readable(extension_of(path))
    if not format:
        return []
    if format.name == "parquet":
        with open(path, "rb") as file:
            return list(load("parquet.names:names")(file))
    options = {key: value for key, value in given.items() if key in _LAYOUT}
    with open(path, "rb") as file:
        head = decompressed(file, path).read(_HEAD_BYTES)
    for part in _readable_parts(head, format):
        with suppress(Exception):
            return _read(part, name, options | {"format": format.name})
    return []


def _readable_parts(head: bytes, format: Format) -> Iterator[bytes]:
    """The head may end inside a row, so ever less of it is tried."""
    if len(head) < _HEAD_BYTES and (format.binary or format.document):
        yield head
    elif format.json and format.document:
        text = head.decode(errors="ignore")
        for start in islice(re.finditer("{", text), _OBJECTS_TRIED):
            with suppress(ValueError):
                yield json.dumps(json.JSONDecoder().raw_decode(text, start.start())[0]).encode()
    elif not format.binary:
        whole = head if len(head) < _HEAD_BYTES else _WHOLE_LINES.match(head)[0]  # type: ignore[index]
        lines = b"".join(read_blocks(BytesIO(whole), "", lambda note: None)).splitlines(keepends=True)
        for count in (_HEAD_LINES, 10, 1):
            yield b"".join(lines[:count])


def _read(head: bytes, name: str, options: Mapping[str, Any]) -> list[str]:
    step = command(name).step(options, Scope(declare))
    with closing(execute([StepContext(step, Session(_Head(head)))])) as batches:
        batch = next(batches)
        return [*batch.names(), *(path for row in batch.rows()[:_HEAD_LINES] for path in _paths(row))]


def _paths(row: Mapping[str, Any]) -> Iterator[str]:
    for name, value in row.items():
        yield name
        yield from (f"{name}.{path}" for path in (_paths(value) if isinstance(value, dict) else ()))


class _Head:
    """Streams in which the input is the head, and all output is dropped."""

    def __init__(self, head: bytes) -> None:
        self._head = head

    def input(self) -> BinaryIO:
        return BytesIO(self._head)

    def rows(self, ctx: Context) -> Iterator[Batch]:
        return iter(())

    def look_above(self) -> bool:
        return False

    def output(self, json_lines: bool = False) -> BinaryIO:
        return BytesIO()

    def say(self, text: str) -> None:
        pass
