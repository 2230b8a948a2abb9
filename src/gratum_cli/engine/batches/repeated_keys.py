"""An object may have a key twice, and decoding it drops all but the last value.

To look for that in every row would double the time of a filter. Lines that are passed on keep both values,
so the checks stand where JSON is decoded, and cover only what is decoded there.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
import stringzilla

from gratum_cli.errors import Failure
from gratum_cli.values import decode_moved, encode, show

Value = TypeVar("Value")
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
    if text != kept and (
        stringzilla.count(text, b":") != stringzilla.count(kept, b":") or _escapes_colon(text)
    ):
        _search(documents)


def check_whole(documents: Sequence[bytes]) -> None:
    """At every depth."""
    try:
        check(documents, b"".join([encode(decode_moved(document)) + b"\n" for document in documents]))
    except msgspec.ValidationError:  # a number too long to decode
        _search(documents)


def stand_only(counts: Mapping[str, int], text: bytes) -> bool:
    """Whether the text surely has each key no more often than that, however it is spelt."""
    may_escape = "/" in (keys := "".join(counts)) or stringzilla.contains(text, rb"\u")
    if may_escape and _escapes_of(keys).search(text):
        return False
    return all(stringzilla.count(text, encode(key)) == times for key, times in counts.items())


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
