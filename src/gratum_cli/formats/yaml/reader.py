"""YAML as JSON values, built from the events of a parser: no tag runs code, and numbers keep their digits."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO, NoReturn

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from gratum_cli.engine import Batch, Context
from gratum_cli.errors import Failure
from gratum_cli.formats.json import reader as json
from gratum_cli.formats.text import Note, read_blocks
from gratum_cli.locations.chunks import limited
from gratum_cli.values import MAX_DEPTH, MAX_DIGITS, encode, encode_lines, show, spelled, to_text

# Aliases may repeat this many characters, and so many more for each character of the file.
_ALIAS_ALLOWANCE, _ALIAS_FACTOR = 2**24, 50
_CORE = "tag:yaml.org,2002:"
_TYPED_TAGS = {_CORE + name for name in ("null", "bool", "int", "float")}
_UNTYPED_TAGS = {"!"} | {
    _CORE + name for name in ("str", "binary", "timestamp", "map", "seq", "set", "omap", "pairs", "merge")
}
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_differs_in_libyaml = re.compile(  # which knows YAML 1.1
    r"""[\[{,]\s*[?:] | \s:\S       # text that starts with a mark, as in [?a]
    | (?<![^\s\[{,])[&*][\w-]*[?:%@`]  # a mark within an anchor's name
    | (?:^|\r|---\s)[ \t]*(?:[!&]\S*\s+){0,2}[|>]   # a document that is one block of text
    | [|>][-+\d]{0,2}\#                # a block's mark with no space before its comment
    | [\x85\u2028\u2029\ufeff]""",
    re.VERBOSE | re.MULTILINE,
).search
_is_whole = re.compile(r"0|-?[1-9][0-9]*|0x[0-9a-fA-F]+|0o[0-7]+").fullmatch
_fraction = re.compile(r"(-?)(?=\.?[0-9])(0|[1-9][0-9]*)?(?:\.([0-9]*))?([eE][-+]?[0-9]+)?").fullmatch


def read(stream: BinaryIO, name: str, ctx: Context, options: json.Options | None = None) -> Iterator[Batch]:
    return json.read(io.BytesIO(encode_lines(documents_of(stream, name, ctx.note))), name, ctx, options)


def load(stream: BinaryIO, name: str) -> Any:
    """The value of a file's one document, or else a list of its documents."""
    documents = documents_of(stream, name, note=lambda _: None)
    return documents[0] if len(documents) == 1 else documents


def documents_of(stream: BinaryIO, name: str, note: Note) -> list[Any]:
    """Without the empty ones."""
    text = b"".join(limited(read_blocks(stream, name, note), name)).decode()
    if not _differs_in_libyaml(text):
        with suppress(YAMLError, RecursionError, Failure):  # it refuses some of YAML 1.2
            return _Builder(text, name, in_python=False).documents()
    try:
        return _Builder(text, name, in_python=True).documents()
    except MarkedYAMLError as error:
        cause = ", ".join(filter(None, (error.context, error.problem)))
        line = (error.problem_mark or error.context_mark).line + 1
        raise Failure(f"{name}, line {line}: this is not YAML: {cause}.") from error
    except (YAMLError, AssertionError, ValueError) as error:  # a control code, or an unknown %YAML version
        raise Failure(f"{name} is not YAML: {str(error).splitlines()[0]}.") from error
    except RecursionError as error:
        raise Failure(f"{name} is nested more than {MAX_DEPTH} levels deep, the limit.") from error


def _resolved(text: str) -> Any:
    """A scalar without quotes. As numbers, 007 and +4930 would lose a character, so they stay text."""
    if text in _WORDS:
        return _WORDS[text]
    if len(text) > MAX_DIGITS // 2:
        return text
    if _is_whole(text):
        return int(text, 0)
    if parts := _fraction(text):
        sign, whole, digits, exponent = parts.groups("")
        return spelled(f"{sign}{whole or 0}{'.' * bool(digits)}{digits}{exponent}")
    return text


class _Builder:
    def __init__(self, text: str, name: str, in_python: bool) -> None:
        """The parser in Python takes ten times as long as libyaml."""
        self._events, self._name = YAML(typ="safe", pure=in_python).parse(text), name
        self._anchors: dict[str, tuple[Any, int]] = {}  # each value, and its size
        self._size = 0  # of all values so far, with their aliases written out
        self._max_size = _ALIAS_ALLOWANCE + _ALIAS_FACTOR * len(text)

    def documents(self) -> list[Any]:
        values = []
        for event in self._events:
            if isinstance(event, events.DocumentStartEvent):
                self._anchors.clear()
                values.append(self._value(next(self._events)))
        return [value for value in values if value is not None]

    def _value(self, event: Any) -> Any:
        if isinstance(event, events.AliasEvent):
            return self._alias(event)
        start = self._size
        self._size += 1
        if isinstance(event, events.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, events.SequenceStartEvent):
            value = list(map(self._value, self._members()))
        else:
            value = self._mapping()
        if (tag := event.tag) and tag not in _TYPED_TAGS and tag not in _UNTYPED_TAGS:
            if not tag.startswith("!"):
                self._refuse(event, f"the tag {tag.replace(_CORE, '!!')} is not for plain data. Remove it")
            value = {tag: value}
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - start
        return value

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            yield event

    def _scalar(self, event: Any) -> Any:
        self._size += len(event.value)
        if event.tag in _TYPED_TAGS or not (event.style or event.tag):
            return _resolved(event.value)
        # JSON's way to escape an emoji gives its two halves.
        return event.value.encode("utf-16", "surrogatepass").decode("utf-16")

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            self._refuse(event, f"*{event.anchor} has no complete &{event.anchor} before it")
        value, size = self._anchors[event.anchor]
        self._size += size
        if self._size > self._max_size:
            self._refuse(event, f"aliases make the data over {_ALIAS_FACTOR} times as large, the limit")
        return value

    def _mapping(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        own: set[str] = set()
        for event in self._members():
            key, value = self._key(event), self._value(next(self._events))
            if key == "<<" and isinstance(event, events.ScalarEvent) and not event.style:
                self._merge(fields, value, event)
                continue
            if key in own and encode(fields[key]) != encode(value):
                both = f"as {show(fields[key], 30)} and as {show(value, 30)}"
                self._refuse(event, f"the key {show(key)} is there twice, {both}. Rename or remove one")
            fields[key] = value
            own.add(key)
        return fields

    def _key(self, event: Any) -> str:
        key = self._value(event)
        if isinstance(key, list | dict):
            self._refuse(event, "a key is a list or a mapping. If it is text, as {{ name }} is, quote it")
        return str(event.value) if isinstance(event, events.ScalarEvent) and not event.style else to_text(key)

    def _merge(self, fields: dict[str, Any], value: Any, event: Any) -> None:
        for defaults in value if isinstance(value, list) else [value]:
            if not isinstance(defaults, dict):
                self._refuse(event, "<< takes a mapping, or a list of them")
            for key, default in defaults.items():
                fields.setdefault(key, default)

    def _refuse(self, event: Any, reason: str) -> NoReturn:
        raise Failure(f"{self._name}, line {event.start_mark.line + 1}: {reason}.")
