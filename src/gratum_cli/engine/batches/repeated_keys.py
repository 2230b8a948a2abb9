"""An object may have a key twice, and decoding it drops all but the last value.

To look for that in every row would double the time of a filter. Lines that are passed on keep both values,
so the checks stand where JSON is decoded, and cover only what is decoded there.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from gratum_cli.errors import Failure
from gratum_cli.values import count_rare, decode_moved, encode, show

Value = TypeVar("Value")
_GLANCE = 4096
_escapes_colon = re.compile(rb"\\u003[aA]").search


class RepeatedKey(Failure):
    pass


def checked(document: bytes, value: Value) -> Value:
    """The value, unless decoding it from the document has dropped another."""
    if b"{" in document:
        check([document], encode(value))
    return value


def check(documents: Sequence[bytes], kept: bytes) -> None:
    """`kept` is all that was decoded from them, as JSON again. A dropped value took a colon along."""
    text = b"".join(documents)
    if text != kept and (text.count(b":") != kept.count(b":") or _escapes_colon(text)):
        _search(documents)


def check_whole(documents: Sequence[bytes]) -> None:
    """At every depth."""
    try:
        check(documents, b"".join([encode(decode_moved(document)) + b"\n" for document in documents]))
    except msgspec.ValidationError:  # a number too long to decode
        _search(documents)


def stand_only(counts: Mapping[str, int], text: bytes) -> bool:
    """Whether the text surely has each key no more often than that, however it is spelt."""
    if b"\\" in text and _escapes_of("".join(counts)).search(text):
        return False
    return all(_stands(encode(key), times, text) for key, times in counts.items())


def _stands(key: bytes, times: int, text: bytes) -> bool:
    """A letter that only this key has, as qty has q, is counted in a fifth of the time."""
    start = text[:_GLANCE]
    own = [bytes([letter]) for letter in key if start.count(letter) == start.count(key) > 0]
    return any(count_rare(text, letter) == times for letter in own[:1]) or text.count(key) == times


@lru_cache(maxsize=256)
def _escapes_of(characters: str) -> re.Pattern[bytes]:
    """What else JSON may write for one of them."""
    units = characters.encode("utf-16-be").hex(" ", 2).encode().split()
    return re.compile(rb"\\(?:u(?i:%b)%b)" % (b"|".join(units), b"|/" * ("/" in characters)))


def _search(documents: Sequence[bytes]) -> None:
    import json

    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_float=msgspec.Raw, parse_int=msgspec.Raw)
    for document in documents:
        decoder.decode(document.decode())


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The same value twice loses nothing."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key, value) != value:
            raise RepeatedKey(
                f"an object has the key {show(key)} twice, "
                f"as {show(fields[key], 30)} and as {show(value, 30)}; rename or remove one of them."
            )
    return fields
