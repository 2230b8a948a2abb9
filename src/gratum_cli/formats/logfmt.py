"""logfmt: a row on each line, as `level=warn msg="disk full" ms=12`."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import compress, filterfalse
from typing import TYPE_CHECKING, BinaryIO

import msgspec

from gratum_cli.engine import IGNORE_ROW, Batch, Context, Lines
from gratum_cli.engine.batches.decoding import lines_of
from gratum_cli.engine.batches.remote import Remote, ask_workers
from gratum_cli.errors import Failure
from gratum_cli.formats.dividing.by_line import read_by_line
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.values import PLAIN_NUMBER, Row, decode_shallow, encode, show, to_text
from gratum_cli.values.nesting import NestingError, flatten

if TYPE_CHECKING:
    from gratum_cli.formats.in_place.change import Editing

_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_PAIR = rf'({_QUOTED}|[^ \t="]++)(?:(=)({_QUOTED}|(?!")[^ \t]*+))?+(?![^ \t])'
_pairs = re.compile(rf"{_PAIR}|[^ \t]").findall  # what is no pair has no key
_spaced_pairs = re.compile(rf"([ \t]*){_PAIR}").finditer
_is_literal = re.compile(f"{PLAIN_NUMBER}|true|false|null").fullmatch
_is_bare = re.compile(r'[^\s="\\\x00-\x1f\x7f-\x9f\ufeff]+').fullmatch
# What JSON spells in the same way, with one space between the pairs.
_BARE, _INSIDE = rb'[^\0- ="\\]', rb'[^\0-\x1f"\\]*+(?:\\["\\nrt][^\0-\x1f"\\]*+)*+'
_is_usual = re.compile(rb'(?:%b++=(?:"%b"|%b*+)(?: (?!$)|$))++' % (_BARE, _INSIDE, _BARE)).fullmatch
_split_at_quotes = re.compile(rb'"(%b)"' % _INSIDE).split
_split_at_literals = re.compile(rb'(":)"(%b|true|false|null)"' % PLAIN_NUMBER.encode()).split
_ESCAPE = re.compile(r'(?:\\x[0-9a-fA-F]{2})+|(?:\\u[0-9a-fA-F]{4})+|\\U000[0-9a-fA-F]{5}|\\[abfnrtv"\\]')


def read(stream: BinaryIO, name: str, ctx: Context, options: None = None) -> Iterator[Batch]:
    return read_by_line(stream, name, ctx, partial(_parsed, name))


def _parsed(name: str, lines: list[bytes], numbers: range, ctx: Context) -> Batch:
    rows = _translated(lines)
    for at in list(filterfalse(rows.__getitem__, range(len(lines)))):
        if not (line := lines[at].decode()).strip():
            ctx.reject_text(line, numbers[at], "the line is blank", name, IGNORE_ROW)
            continue
        try:
            rows[at] = encode(_row(line)) + b"\n"
        except ValueError as error:
            ctx.reject_text(line, numbers[at], str(error), name)
    return Lines(list(filter(None, rows)), list(compress(numbers, rows)), name)


def _translated(lines: list[bytes]) -> list[bytes]:
    """The usual lines as JSON, by replacing the marks in all of them at once. Any other gives no bytes."""
    usual = list(map(_is_usual, lines))
    if not any(usual):
        return [b""] * len(lines)
    pieces = _split_at_quotes(b"\n".join(compress(lines, usual)))
    bare = b"\0".join(pieces[::2])
    json = b'{"%b"}\n' % bare.replace(b"=", b'":"').replace(b" ", b'","').replace(b"\n", b'"}\n{"')
    pieces[::2] = b"".join(_split_at_literals(json)).split(b"\0")
    rows = lines_of(b"".join(pieces))
    if sum(map(len, map(decode_shallow, rows))) < bare.count(b"="):  # a key stands twice
        return [b""] * len(lines)
    made = iter(rows)
    return rows if all(usual) else [next(made) if found else b"" for found in usual]


def _row(line: str) -> Row:
    if "=" not in line:
        raise ValueError(f"{show(line)} has no key=value")
    row: Row = {}
    for key, sign, text in _pairs(line):
        if not key:
            raise ValueError(f"{show(line)} is not logfmt: a quote or an = is out of place")
        if key[0] == '"':
            key = _unquoted(key)
        value: object = text
        if text[:1] == '"':
            value = _unquoted(text)
        elif not sign or _is_literal(text):
            value = msgspec.Raw(text or "true")
        if row.setdefault(key, value) != value:
            raise ValueError(f"the key {show(key)} is there twice, as {show(row[key])} and as {show(value)}")
    return row


def _unquoted(text: str) -> str:
    """With the escapes of JSON and of Go. Any other backslash stays."""
    return _ESCAPE.sub(_unescaped, text[1:-1]) if "\\" in text else text[1:-1]


def _unescaped(found: re.Match[str]) -> str:
    text = found[0].encode().decode("unicode_escape")
    try:
        if found[0][1] == "x":
            return text.encode("latin-1").decode()
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:  # bytes that are no text
        return found[0]


def write(batches: Iterable[Batch], stream: BinaryIO, options: WriteOptions, note: Note) -> None:
    ask_workers(batches, _written)
    for batch in filter(None, batches):
        stream.write((batch if isinstance(batch, Remote) else _written(batch)).made)


def _written(batch: Batch) -> Remote:
    rows = batch.rows(movable=True)
    try:
        text = "".join(map(_line, map(flatten, rows) if batch.may_nest() else rows))
    except NestingError as error:
        raise Failure(str(error)) from error
    return Remote(len(batch), text.encode())


def _line(row: Row) -> str:
    return " ".join([f"{_word(key)}={_spelling(value)}" for key, value in row.items()]) + "\n"


def _spelling(value: object) -> str:
    if type(value) is str:
        return _word(value)
    return _word(to_text(value)) if type(value) in (list, dict) else encode(value).decode()


@lru_cache(maxsize=1024)
def _word(text: str) -> str:
    return text if _is_bare(text) and not _is_literal(text) else encode(text).decode()


def edit(text: bytes, editing: "Editing") -> bytes:
    from gratum_cli.formats.in_place.records import by_row, rewritten

    change = editing.change(read(io.BytesIO(text), editing.name, editing.ctx))
    return rewritten(text.splitlines(keepends=True), change, by_row(change, _edited))


def _edited(row: Row, old: Row, line: str) -> str:
    """A pair that is as it was keeps its spelling, and the spaces before it."""
    if encode(row) == encode(old):
        return line
    pairs = {_unquoted(found[2]) if found[2][0] == '"' else found[2]: found for found in _spaced_pairs(line)}
    made = []
    for key, value in flatten(row).items():
        was = pairs.get(key)
        is_kept = was and encode(value) == encode(old[key])
        made.append(was[1] or " " if was else " ")
        made.append(was[0].lstrip(" \t") if was and is_kept else f"{_word(key)}={_spelling(value)}")
    return line[: len(line) - len(line.lstrip())] + "".join(made[1:]) + line[len(line.rstrip()) :]
