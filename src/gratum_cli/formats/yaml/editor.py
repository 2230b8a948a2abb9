"""YAML in place. The parser tells where each value stands, and only those that changed are written anew.

A library that loads and dumps the whole file keeps its comments, but not its indents and long lines.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from gratum_cli.errors import Failure
from gratum_cli.formats.in_place.change import Editing, same
from gratum_cli.formats.in_place.documents import are_alike, changed, mean_the_same, members
from gratum_cli.formats.in_place.records import line_end_of
from gratum_cli.formats.yaml.reader import documents_of
from gratum_cli.formats.yaml.writer import block, has_members, spelt
from gratum_cli.values import encode

_DASH = r"(?:\s|#[^\r\n]*|[&!]\S*)*+-"
_COLON = r"(?:\s*:)?"
_PROPERTIES = r"(?:[&!][^\s,\]}]*\s*)*"  # an anchor and a tag
_REST_OF_LINE = r"[^\r\n]*"
_COMMENT = re.compile(r"[ \t]+#[^\r\n]*")


@dataclass
class _Node:
    event: Any
    start: int
    end: int  # for a block, that of its last line
    members: "list[_Member]" = field(default_factory=list)

    @property
    def is_block(self) -> bool:
        return bool(self.members) and not self.event.flow_style


@dataclass
class _Member:
    start: int
    key: _Node | None
    mark: int  # after its colon or dash
    value: _Node
    end: int


def edit(text: bytes, editing: Editing) -> bytes:
    name = editing.name
    old = documents_of(io.BytesIO(text), name, editing.ctx.note)
    new = changed(old, editing)
    if same(old, new):
        return text
    try:
        made = _Patcher(text, name).documents(old, new).encode()
    except YAMLError as error:  # only the slow parser tells where values stand, and it takes fewer tabs
        line = error.problem_mark.line + 1  # type: ignore[attr-defined]
        raise Failure(
            f"cannot edit {name}, because of a tab or mark in line {line}. Put a space in its place."
        ) from error
    try:
        is_right = mean_the_same(documents_of(io.BytesIO(made), name, lambda note: None), new)
    except Failure:
        is_right = False
    if not is_right:
        cause = (
            "a value that an alias (*name) repeats elsewhere" if re.search(rb"\s\*\w", text) else "its layout"
        )
        raise Failure(
            f"cannot edit {name} so, since that would change {cause}. Edit it with --format lines, "
            "or read it and save a new file."
        )
    return made


class _Patcher:
    def __init__(self, text: bytes, name: str) -> None:
        self._name = name
        self._text, self._line_end = text.decode(), line_end_of(text).decode()
        self._events = YAML(typ="safe", pure=True).parse(self._text)
        indent = re.search(r"(?m)^\w[^\r\n]*:[ \t]*\r?\n( +)[^\s#-]", self._text)
        self._step = indent[1] if indent else "  "

    def documents(self, old: list[Any], new: list[Any]) -> str:
        text, roots = self._text, list(self._roots())
        starts = [*(start for start, _ in roots), len(text)]
        parts = [text[: starts[0]]]
        for origin, _, was, value in members(old, new) if len(old) != 1 else [(0, None, old[0], new[0])]:
            if origin is None:
                part = self._block(value, "") + self._line_end
            else:
                root = roots[origin][1]
                fits = self._fits(root, was, value)
                made = self._patched(root, was, value) if fits else self._block(value, "")
                part = text[starts[origin] : root.start] + made + text[root.end : starts[origin + 1]]
            if parts[-1] and (len(parts) > 1 or not roots) and not parts[-1].endswith(("\n", "\r")):
                parts.append(self._line_end)
            parts.append(f"---{self._line_end}" * (len(parts) > 1 and not part.startswith("---")) + part)
        return "".join(parts)

    # Where the values stand

    def _roots(self) -> Iterator[tuple[int, _Node]]:
        """Each document that is not empty, and where it starts."""
        for event in self._events:
            if isinstance(event, events.DocumentStartEvent):
                root = self._node(next(self._events), event.end_mark.index)
                if self._text[root.start : root.end] not in ("", "~", "null"):
                    yield min(event.start_mark.index, root.start), root

    def _node(self, event: Any, at: int) -> _Node:
        """`at` is where it stands if it has no text."""
        start, end = event.start_mark.index, event.end_mark.index
        if not isinstance(event, events.CollectionStartEvent):
            if isinstance(event, events.ScalarEvent) and not (
                event.value or event.style or event.anchor or event.tag
            ):
                return _Node(event, at, at)
            return _Node(event, start, start + len(self._text[start:end].rstrip()))
        node, at = _Node(event, start, end), start
        while not isinstance(inner := next(self._events), events.CollectionEndEvent):
            node.members.append(member := self._member(node, inner, at))
            at = member.end
        node.start, node.end = (node.members[0].start, at) if node.is_block else (start, inner.end_mark.index)
        return node

    def _member(self, node: _Node, event: Any, at: int) -> _Member:
        key, in_flow = None, node.event.flow_style
        if isinstance(node.event, events.MappingStartEvent):
            key = self._node(event, at)
            start, mark, event = key.start, self._after(_COLON, key.end), next(self._events)
        elif in_flow:
            start = mark = event.start_mark.index
        else:
            mark = self._after(_DASH, at)
            start = mark - 1
        value = self._node(event, mark)
        return _Member(
            start, key, mark, value, value.end if in_flow else self._after(_REST_OF_LINE, value.end)
        )

    def _after(self, pattern: str, at: int) -> int:
        found = re.compile(pattern).match(self._text, at)
        return found.end() if found else at

    # What is written

    def _fits(self, node: _Node, old: Any, new: Any) -> bool:
        """Whether the new value can take the place of the old one, with all around it left alone."""
        if same(old, new):
            return True
        if _tag_of(node) and not (isinstance(new, dict) and list(new) == list(old)):
            return False
        old, new = _untagged(node, old), _untagged(node, new)
        if node.members:
            return are_alike(old, new)
        return isinstance(node.event, events.ScalarEvent) and node.end > node.start and not has_members(new)

    def _patched(self, node: _Node, old: Any, new: Any, indent: str = "") -> str:
        if same(old, new):
            return self._text[node.start : node.end]
        old, new = _untagged(node, old), _untagged(node, new)
        if node.members:
            return self._collection(node, old, new)
        start = self._after(_PROPERTIES, node.start)
        return self._text[node.start : start] + self._scalar(new, node, self._text[start : node.end], indent)

    def _scalar(self, value: Any, node: _Node, was: str, indent: str) -> str:
        """Text keeps the kind of quotes that it had."""
        style = node.event.style
        if not isinstance(value, str) or not style:
            return self._inline(value)
        if style == "'" and value.isprintable():
            return "'" + value.replace("'", "''") + "'"
        if (
            style == "|"
            and re.fullmatch(r"(?s)\S(.*\S)?\n?", value)
            and value.replace("\n", "").isprintable()
        ):
            margin = re.search(r"[\r\n]( +)\S", was)
            comment = _COMMENT.match(was.lstrip("|+-123456789"))
            lines = [
                line and (margin[1] if margin else indent + self._step) + line for line in value.splitlines()
            ]
            return self._line_end.join(
                [f"|{'-' * (value[-1] != chr(10))}{comment[0] if comment else ''}", *lines]
            )
        return spelt(value) if spelt(value).startswith('"') else encode(value).decode()

    def _collection(self, node: _Node, old: Any, new: Any) -> str:
        text, found = self._text, node.members
        if isinstance(old, dict):
            old, new = _own(found, old, new)
        line_start = max(text.rfind("\n", 0, node.start), text.rfind("\r", 0, node.start)) + 1
        indent = " " * (node.start - line_start)
        leads = ["", *(text[before.end : member.start] for before, member in pairwise(found))]
        usual = self._line_end + indent if node.is_block else ", "
        pairs = list(members(old, new))
        origins = [origin for origin, *_ in pairs]
        if node.is_block:
            leads[0] = usual
            _keep_comments(leads, set(origins))
        elif "#" in "".join(leads) + text[found[-1].end : node.end] and origins != list(range(len(found))):
            raise Failure(
                f"{self._name}, line {node.event.start_mark.line + 1}: members between brackets cannot come, "
                "go or move without mixing up the comments there. Edit it with --format lines."
            )
        parts = []
        for origin, name, was, value in pairs:
            parts.append(usual if origin is None else leads[origin] or usual)
            if origin is not None:
                parts.append(self._changed_member(found[origin], name, was, value, node.is_block, indent))
            elif node.is_block:
                parts.append(self._block([value] if name is None else {name: value}, indent))
            else:
                parts.append(("" if name is None else f"{self._inline(name)}: ") + self._inline(value))
        if not node.is_block:
            return text[node.start : found[0].start] + "".join(parts[1:]) + text[found[-1].end : node.end]
        return "".join([parts[0].lstrip(), *parts[1:], *leads[len(found) :]])

    def _changed_member(
        self, member: _Member, name: str | None, old: Any, new: Any, in_block: bool, indent: str
    ) -> str:
        text, key, node = self._text, member.key, member.value
        head = text[member.start : member.mark]
        if key and name is not None and name != _name_of(member):
            head = self._inline(name) + text[key.end : member.mark]
        before, after = text[member.mark : node.start], text[node.end : member.end]
        if self._fits(node, old, new):
            return head + before + self._patched(node, old, new, indent) + after
        if not in_block:
            return (head.removesuffix(":") + ": " if key else "") + self._inline(new)
        comment = "".join([*_COMMENT.findall(before), *_COMMENT.findall(after)][:1])
        if key and has_members(new):
            inner = indent + self._step
            return head + comment + self._line_end + inner + self._block(new, inner)
        return f"{head} {self._block(new, indent + '  ')}{comment}"

    def _block(self, value: Any, indent: str) -> str:
        return block(value, indent, self._step).replace("\n", self._line_end)

    def _inline(self, value: Any) -> str:
        """Fit to stand between brackets too."""
        text = "," if has_members(value) else block(value, "")
        return encode(value).decode() if "," in text and not text.startswith('"') else text


def _tag_of(node: _Node) -> str | None:
    """A tag of the file's own, which the reader gives as an object with that one key."""
    tag = getattr(node.event, "tag", None)
    return str(tag) if tag and tag != "!" and tag.startswith("!") else None


def _untagged(node: _Node, value: Any) -> Any:
    return value[tag] if (tag := _tag_of(node)) else value


def _name_of(member: _Member) -> str:
    return str(getattr(member.key and member.key.event, "value", ""))


def _own(found: list[_Member], old: dict[str, Any], new: dict[str, Any]) -> tuple[Any, Any]:
    """Without the fields that `<<` brings in, unless they change. It stands among the others, as null."""
    names = list(map(_name_of, found))
    own = [
        (name, value)
        for name, value in new.items()
        if name in names or name not in old or not same(old[name], value)
    ]
    if "<<" in names and "<<" not in old:
        own.insert(names.index("<<"), ("<<", None))
    return {name: old.get(name) for name in names}, dict(own)


def _keep_comments(leads: list[str], kept: set[int | None]) -> None:
    """Comment lines above a member that goes are handed to the next, or added as a lead after the last."""
    leads.append("")
    for at in range(len(leads) - 1):
        if at not in kept and "#" in leads[at]:
            leads[at + 1] = leads[at].rstrip() + leads[at + 1]
