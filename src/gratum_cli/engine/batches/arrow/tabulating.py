"""Valid JSON lines as columns in Arrow. Their cells are found all at once, and need not be parsed again."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import (
    characters,
    cut_out,
    from_vector,
    joined,
    packed,
    strings,
    text_scalar,
    to_vector,
    unpacked,
)
from gratum_cli.engine.batches.arrow.columns import JsonColumn, TextColumn
from gratum_cli.engine.batches.column import Column
from gratum_cli.engine.batches.vectors import Vector
from gratum_cli.engine.batches.vectors.bits import after, bits_of, count, in_strings, places_of
from gratum_cli.values import decode_plain

_QUOTE, _SPACE, _N, _COLON, _COMMA, _BRACE, _END_BRACE, _BRACKET, _END_BRACKET = b'" n:,{}[]'


class _Spans(NamedTuple):
    starts: Vector
    ends: Vector

    def take(self, indexes: Any) -> "_Spans":
        return _Spans(self.starts[indexes], self.ends[indexes])

    def trimmed(self, text: Vector) -> "_Spans":
        starts, ends = self
        while (is_blank := text.take(starts) <= _SPACE).any():
            starts = starts + is_blank
        while (is_blank := text.take(ends - 1) <= _SPACE).any():
            ends = ends - is_blank
        return _Spans(starts, ends)


def columns_of(data: bytes, size: int) -> dict[str, Column] | None:
    """Of so many lines, in which no object is nested. What a row lacks is null.

    None if a row has a key twice or much padding, or if a table would be mostly gaps.
    """
    if not (members := _members(data, size)):
        return None
    keys, values, rows = members
    first_keys = cut_out(data, *keys.take(slice(width := int(np.searchsorted(rows, 1)))))
    all_keys = cut_out(data, *keys)
    is_even = np.array_equal(rows, np.arange(size).repeat(width))
    if is_even and characters(all_keys) == characters(first_keys) * size:
        names, spans = first_keys, [values.take(slice(at, None, width)) for at in range(width)]
    else:
        coded = all_keys.dictionary_encode()
        if len(names := coded.dictionary) * size > len(data):
            return None
        table = np.zeros((2, len(names), size), np.int32)
        table[:, to_vector(coded.indices), rows] = values
        if np.count_nonzero(table[1]) < len(rows):
            return None
        starts, ends = table[0], np.maximum.accumulate(table[1], axis=1)
        spans = list(map(_Spans, np.where(starts, starts, ends), ends))  # an empty one where a row has none
    columns = dict(zip(_decoded(names), map(partial(_column, data), spans)))
    return columns if len(columns) == len(names) else None


def _members(data: bytes, size: int) -> tuple[_Spans, _Spans, Vector] | None:
    """Where each key and value is, and the index of its row."""
    text, outside = np.frombuffer(data, np.uint8), ~in_strings(data)
    found = (text == _COLON) | (text == _COMMA) | (text == _BRACE) | (text == _END_BRACE)
    if has_lists := b"[" in data:
        found |= (text == _BRACKET) | (text == _END_BRACKET)
    marks = places_of(bits_of(found) & outside).astype(np.int32)
    signs = text.take(marks)
    if has_lists:
        in_list = np.cumsum((signs == _BRACKET).astype(np.int32) - (signs == _END_BRACKET)) > 0
        keep = ~in_list & (signs != _END_BRACKET)
        marks, signs = marks[keep], signs[keep]
    colons, openings = np.flatnonzero(signs == _COLON), np.flatnonzero(signs == _BRACE)
    widths = np.diff(np.searchsorted(colons, openings), append=len(colons))  # each member has one colon
    if len(openings) != size or not widths[0]:
        return None
    middles = marks.take(colons)
    keys, values = _Spans(marks.take(colons - 1) + 1, middles), _Spans(middles + 1, marks.take(colons + 1))
    if count(blanks := bits_of(text <= _SPACE) & outside) > size:
        if (blanks & after(blanks & after(blanks))).any():  # each of a long run would take a pass
            return None
        keys, values = keys.trimmed(text), values.trimmed(text)
    return keys, values, np.repeat(np.arange(size), widths)


def _column(data: bytes, spans: _Spans) -> Column:
    starts, ends = map(np.ascontiguousarray, spans)
    firsts, is_absent = np.frombuffer(data, np.uint8).take(starts), starts == ends
    is_text = (firsts == _QUOTE) & ~is_absent
    if is_text.any() and (is_text | is_absent | (firsts == _N)).all():
        inside = _Spans(starts + is_text, np.where(is_text, ends - 1, starts))
        return TextColumn(partial(_texts, data, inside, ~is_text), len(starts))

    def make() -> Any:
        json = cut_out(data, starts, ends)
        return pc.if_else(from_vector(is_absent), text_scalar("null"), json) if is_absent.any() else json

    return JsonColumn(make, len(starts))


def _texts(data: bytes, inside: _Spans, nulls: Vector) -> Any:
    text, edges = unpacked(cut_out(data, *inside))
    array = packed(text, edges, nulls if nulls.any() else None)
    if not len(slashes := np.flatnonzero(text == ord("\\"))):
        return array
    is_escaped = np.zeros(len(array), bool)
    is_escaped[np.searchsorted(edges, slashes, "right") - 1] = True
    starts, ends = inside.take(is_escaped)
    meant = strings(_decoded(cut_out(data, starts - 1, ends + 1)))
    return pc.replace_with_mask(array, from_vector(is_escaped), meant)


def _decoded(json: Any) -> list[str]:
    return list(decode_plain(b"[%b]" % joined(json, ",")))
