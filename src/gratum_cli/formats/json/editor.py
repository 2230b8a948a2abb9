"""JSON in place. Values that no step changed keep their text, and new ones are laid out like their file."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from gratum_cli.engine import Batch, drain
from gratum_cli.formats.in_place.change import Editing, same
from gratum_cli.formats.in_place.documents import are_alike, changed, members
from gratum_cli.formats.in_place.records import by_row, line_end_of, rewritten, written_anew
from gratum_cli.formats.json import lines_reader, reader
from gratum_cli.formats.json.lines import decode_document, escape_non_ascii
from gratum_cli.values import Row, decode_moved, encode, encode_lines

# It only finds where a value ends, so numbers stay text.
_scan = json.JSONDecoder(parse_int=str, parse_float=str).raw_decode
_BETWEEN = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    lead: str  # all between the member before and this one
    name: str | None
    key: str  # as it is written, with its colon
    value: str


def edit(text: bytes, editing: Editing) -> bytes:
    drain(reader.read(io.BytesIO(text), editing.name, editing.ctx))  # for its messages about bad JSON
    whole = text.decode()
    found = list(_members(whole.strip(), named=False))
    old = [decode_document(member.value.encode()) for member in found]
    new, style = changed(old, editing), _Style(text)
    if len(old) == 1:
        return _within(whole, style.patched(found[0].value, old[0], new[0], "")).encode()
    return _within(whole, style.joined(found, old, new, style.line_end, "")).encode()


def edit_lines(text: bytes, editing: Editing) -> bytes:
    style = _Style(text, one_line=True)

    def spell(row: Row, old: Row, line: str) -> str:
        line = line.removeprefix("\ufeff")
        return _within(line, style.patched(line.strip() or "{}", old, row, ""))

    change = editing.change(lines_reader.read(io.BytesIO(text), editing.name, editing.ctx))
    is_compact = style.is_plain and all(map(_is_compact, change.before))
    if is_compact and (made := written_anew(text, change, lambda batch: batch.json())):
        return made
    patched = by_row(change, spell)

    def record(at: int, old: bytes | None) -> bytes:
        """As `written_anew`, for each line of a file in which some have a form of their own."""
        new = change.new[at][:-1]
        if old == new or (style.is_plain and old and encode(decode_moved(old)) == old):
            return new
        return patched(at, old)

    return rewritten(text.splitlines(keepends=True), change, record)


def _is_compact(batch: Batch) -> bool:
    return encode_lines(map(decode_moved, batch.lines())) == batch.json()


def _within(text: str, new: str) -> str:
    """With the white space that was around the text."""
    start = len(text) - len(text.lstrip())
    return text[:start] + new + text[max(start, len(text.rstrip())) :]


def _members(text: str, named: bool) -> Iterator[_Member]:
    """Of the valid text between two brackets, with no white space at its end."""
    at = 0
    while at < len(text):
        start = value = _skip(text, at)
        name = None
        if named:
            name, end = _scan(text, start)
            value = _skip(text, end)
        end = _scan(text, value)[1]
        yield _Member(text[at:start], name, text[start:value], text[value:end])
        at = end


def _skip(text: str, at: int) -> int:
    return _BETWEEN.match(text, at).end()  # type: ignore[union-attr]


class _Style:
    def __init__(self, text: bytes, one_line: bool = False) -> None:
        self.line_end = line_end_of(text).decode()
        indent = None if one_line else re.search(rb"[\[{]\s*?[\r\n]([ \t]+)\S", text)
        self._step = indent[1].decode() if indent else ""
        self._is_spaced = bool(re.match(rb'[^"]*"(?:[^"\\]|\\.)*+"\s*:\s', text))
        self._escapes = text.isascii() and bool(re.search(rb"\\u(?!00[0-7])", text))
        self.is_plain = not (self._is_spaced or self._escapes or codecs.BOM_UTF8 in text)

    def patched(self, text: str, old: Any, new: Any, indent: str | None) -> str:
        """`indent` is that of the value's line, or None among values that share a line."""
        if same(old, new):
            return text
        if not are_alike(old, new):
            return self._spelt(new, indent)
        inside = text[1:-1].rstrip()
        found = list(_members(inside, named=isinstance(old, dict)))
        if isinstance(old, dict):  # a key may stand twice, with the same value
            found = list({member.name: member for member in found}.values())
        first = found[0].lead
        comma = "," + (first if first.strip(" ") else " " * self._is_spaced)
        inner = re.split("[\r\n]", first)[-1] if first.strip(" ") else None
        return text[0] + first + self.joined(found, old, new, comma, inner) + text[1 + len(inside) :]

    def joined(self, found: list[_Member], old: Any, new: Any, comma: str, indent: str | None) -> str:
        parts: list[str] = []
        comma = found[-1].lead if len(found) > 1 else comma
        for origin, name, was, value in members(old, new):
            member = None if origin is None else found[origin]
            parts.append(member.lead if member and origin else comma)
            if member and member.name == name:
                parts.append(member.key)
            elif name is not None:
                parts.append(self._spelt(name, None) + found[0].key.rpartition('"')[2])
            if member:
                parts.append(self.patched(member.value, was, value, indent))
            else:  # in a list with a row on each line, a new row gets one line too
                is_flat = name is None and found and found[0].value[0] in "[{" and "\n" not in found[0].value
                parts.append(self._spelt(value, None if is_flat else indent))
        return "".join(parts[1:])

    def _spelt(self, value: Any, indent: str | None) -> str:
        data = escape_non_ascii(encode(value)) if self._escapes else encode(value)
        if indent is None or not self._step:
            return (msgspec.json.format(data, indent=0) if self._is_spaced else data).decode()
        text = msgspec.json.format(data, indent=1).decode()
        return re.sub(r"\n( *)", lambda found: self.line_end + indent + self._step * len(found[1]), text)
