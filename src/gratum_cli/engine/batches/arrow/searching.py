"""Looking for plain words in a column in Arrow, where its regexes and Python's mean the same."""

import re

import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import characters, strings, to_vector
from gratum_cli.engine.batches.arrow.columns import JsonColumn, TextColumn
from gratum_cli.engine.batches.column import Column
from gratum_cli.engine.batches.vectors.kernels import Truths, Unsupported

_NUMERIC = "-+.0123456789eE"


def among(column: Column, texts: list[str]) -> Truths:
    if not isinstance(column, TextColumn):
        raise Unsupported
    return to_vector(pc.is_in(column.array, strings(texts)))


def having(column: Column, words: list[str], ignore_case: bool) -> bytes | None:
    """A mask of the values that hold any of the words, if Arrow can tell."""
    if not isinstance(column, TextColumn | JsonColumn):
        return None
    if isinstance(column, JsonColumn):
        if characters(column.array).translate(None, _NUMERIC.encode()):
            return None
        if all(word.strip(_NUMERIC) for word in words):
            return bytes(column.size)
    if not ignore_case and not any(word.encode() in characters(column.array) for word in words):
        return bytes(column.size)
    regex = "|".join(words)
    if ignore_case:  # Python takes the Turkish letters for an i
        regex = re.sub("[iIıİ]", "[iIıİ]", regex)
    return bytes(to_vector(pc.match_substring_regex(column.array, regex, ignore_case=ignore_case)))
