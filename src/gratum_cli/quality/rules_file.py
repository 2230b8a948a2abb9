"""The rules file: TOML whose keys are the names of check's options."""

import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gratum_cli.errors import UsageError
from gratum_cli.values import nearest, show


class Entry(NamedTuple):
    """One rule as it is written."""

    key: str
    value: Any
    field: str | None = None  # for the keys that are tables


def _is_text(value: Any) -> bool:
    return type(value) is str


def _is_texts(value: Any) -> bool:
    return type(value) is list and bool(value) and all(map(_is_text, value))


def _is_count(value: Any) -> bool:
    return type(value) is int and value >= 0


# For each key: whether it holds one rule, a list of them or a table by field; the test of one; an example.
_KEYS: dict[str, tuple[type | None, Callable[[Any], bool], str]] = {
    "columns": (None, _is_texts, 'columns = ["id", "name"]'),
    "min-rows": (None, _is_count, "min-rows = 1"),
    "max-rows": (None, _is_count, "max-rows = 5000"),
    "required": (list, _is_text, 'required = ["id", "name"]'),
    "unique": (list, lambda key: _is_text(key) or _is_texts(key), 'unique = ["id", ["day", "city"]]'),
    "rule": (list, _is_text, 'rule = ["amount >= 0"]'),
    "schema": (list, _is_text, 'schema = "row.schema.json"'),
    "type": (dict, _is_text, '[type] and then id = "int"'),
    "match": (dict, _is_text, "[match] and then zip = '^[0-9]+$'"),
    "in": (dict, lambda values: type(values) is list, '[in] and then status = ["paid", "sent"]'),
    "references": (dict, _is_text, '[references] and then user = "users.csv:id"'),
}


class RulesFile:
    def __init__(self, path: str, text: str) -> None:
        if not text.strip():  # as a failed `describe --checks > FILE` leaves it
            raise UsageError(f"{path} is empty, so nothing would be checked.")
        self._path, self._lines = path, text.split("\n")
        try:
            self._document = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise UsageError(f"{path} is not valid TOML: {error}.") from error

    def entries(self) -> Iterator[Entry]:
        for key, value in self._document.items():
            if key not in _KEYS:
                near = nearest(key, _KEYS)
                hint = f"Did you mean {near}?" if near else f"The keys are {', '.join(_KEYS)}."
                raise self.mistake(Entry(key, value), f"{show(key)} is no rule. {hint}")
            holder, is_sound, example = _KEYS[key]
            if holder is dict and type(value) is dict:
                entries = [Entry(key, item, field) for field, item in _by_path(value)]
            else:
                entries = [
                    Entry(key, item) for item in (value if holder and type(value) is list else [value])
                ]
            for entry in entries:
                if entry.field in _KEYS and not is_sound(entry.value):
                    raise self.mistake(entry, f"this is inside [{key}]. Move it above the first table.")
                if not is_sound(entry.value) or (holder is dict and entry.field is None):
                    raise self.mistake(entry, f"write {key} as {example}.")
                yield entry

    def mistake(self, entry: Entry, problem: str) -> UsageError:
        """The error, with the entry's place. TOML's parser keeps no positions, so this searches the text."""
        line = self._find(entry.key, 0)
        if entry.field is not None:
            line = self._find(entry.field, line)
        name = entry.key if entry.field is None else f"{entry.key}.{entry.field}"
        place = f"{self._path}, line {line + 1}"
        return UsageError(f"{place}, in {name}: {problem}" if entry.key in _KEYS else f"{place}: {problem}")

    def _find(self, key: str, start: int) -> int:
        defines = re.compile(rf"""\s*\[*\s*["']?{re.escape(key)}["']?\s*[=.\]]""").match
        return next((at for at, line in enumerate(self._lines) if at >= start and defines(line)), start)


def _by_path(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """TOML reads `user.id = …` as a table in a table."""
    for name, value in table.items():
        if type(value) is dict and value:
            yield from ((f"{name}.{rest}", item) for rest, item in _by_path(value))
        else:
            yield name, value


def toml(value: Any) -> str:
    """Text, a whole number or a list of them as TOML, with a long list one item a line."""
    if type(value) is str:
        plain = (
            char if char.isprintable() else f"\\U{ord(char):08x}"
            for char in re.sub(r'(["\\])', r"\\\1", value)
        )
        return f'"{"".join(plain)}"'
    if type(value) is not list:
        return str(value)
    items = list(map(toml, value))
    line = f"[{', '.join(items)}]"
    return line if len(line) <= 88 else "[\n" + "".join(f"    {item},\n" for item in items) + "]"


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else toml(name)
