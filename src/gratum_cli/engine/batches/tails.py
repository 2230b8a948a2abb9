"""Adding fields at the end of JSON lines, without taking them apart."""

from collections.abc import Mapping
from io import BytesIO

import stringzilla

from gratum_cli.engine.batches.column import Column, encode_columns
from gratum_cli.engine.batches.decoding import lines_of
from gratum_cli.values import encode, encode_lines

_QUOTE = ord('"')


def tails_of(columns: Mapping[str, Column], size: int) -> list[bytes]:
    """For each row, what puts these fields in the place of a line's closing brace."""
    if len(columns) > 1:
        text = b"," + encode_columns(columns, size)[1:].replace(b"\n{", b"\n,")
    else:
        ((name, column),) = columns.items()
        opening = b",%b:" % encode(name)
        if column.has_made("json") and column.json.translate(None, b"0123456789-.,") == b"[]":
            values = column.json[1:].replace(b"]", b",").replace(b",", b"\n")  # numbers need no cells
        else:
            values = encode_lines(column.cells)
        text = opening + values.replace(b"\n", b"}\n" + opening)
    return lines_of(text)[:size]


def appended(lines: bytes, tails: list[bytes], may_be_empty: bool = True) -> bytes:
    """Each line with its tail. It `may_be_empty`, as `{}` is, unless all rows are known to have a field."""
    if not may_be_empty or lines.startswith(b'{"') + stringzilla.count(lines, b'\n{"') == len(tails):
        *heads, _ = stringzilla.split(lines, b"}\n")  # which copies nothing
        if len(heads) == len(tails):  # else some line ends in spaces
            parts = tails * 2
            parts[::2], parts[1::2] = heads, tails
            return b"".join(parts)
    return b"".join(
        [line.rstrip()[:-1] + tail[_QUOTE not in line :] for line, tail in zip(BytesIO(lines), tails)]
    )
