"""YAML in block style, which means the same to readers of 1.1 and of 1.2.

Of JSON values that takes little, and ruamel.yaml's emitter is some fifty times as slow.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, BinaryIO

from gratum_cli.engine import Batch
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import WriteOptions, single_row
from gratum_cli.values import encode

_MAX_SIMPLE_KEY = 1000  # YAML looks only 1,024 characters ahead for a key's colon
_is_plain = re.compile(
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)(?:[^\W\d_]|/)(?:[\w./@+=()',-]|:(?=\w|/)| (?=[\w(]))*+"
).fullmatch
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def write(batches: Iterable[Batch], stream: BinaryIO, options: WriteOptions, note: Note) -> None:
    if options.single:
        stream.write(f"{block(single_row(batches).rows()[0], '')}\n".encode())
        return
    empty = True
    for batch in filter(None, batches):
        stream.write(f"{block(batch.rows(), '')}\n".encode())
        empty = False
    stream.write(b"[]\n" * empty)


def block(value: Any, indent: str, step: str = "  ") -> str:
    """All lines but the first are indented."""
    if type(value) is str:
        return spelt(value)
    if not has_members(value):
        return encode(value).decode()
    inner, lines = indent + ("  " if isinstance(value, list) else step), []
    if isinstance(value, list):
        for member in value:
            lines.append(f"- {block(member, inner, step)}")
    else:
        for name, member in value.items():
            key = spelt(name)
            key = key if len(key) < _MAX_SIMPLE_KEY else f"? {key}\n{indent}"
            gap = f"\n{inner}" if has_members(member) else " "
            lines.append(f"{key}:{gap}{block(member, inner, step)}")
    return f"\n{indent}".join(lines)


def has_members(value: Any) -> bool:
    return isinstance(value, list | dict) and bool(value)


@lru_cache(maxsize=1024)
def spelt(text: str) -> str:
    if _is_plain(text):
        return text
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", encode(text).decode())
