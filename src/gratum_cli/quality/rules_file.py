"""The rules file: TOML whose keys are the names of check's options."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from gratum_cli.engine import Allowance
from gratum_cli.errors import UsageError
from gratum_cli.locations import located
from gratum_cli.quality.plan import Data, Dataset, Entry, Plan
from gratum_cli.values import nearest, show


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
    "assert": (list, _is_text, 'assert = ["mean(blank(email)) < 0.02"]'),
    "schema": (list, _is_text, 'schema = "row.schema.json"'),
    "type": (dict, _is_text, '[type] and then id = "int"'),
    "match": (dict, _is_text, "[match] and then zip = '^[0-9]+$'"),
    "in": (dict, lambda values: type(values) is list, '[in] and then status = ["paid", "sent"]'),
    "references": (dict, _is_text, '[references] and then user = "users.csv:id"'),
}
_OF_WHOLE_TABLE = ("columns", "min-rows", "max-rows", "assert")
_SECTIONS = ("warn", "tolerate")
_OF_DATASET = ("name", "path", "from")
_TOLERATE = 'write it as [tolerate."5%"] or [tolerate.10], and then the rules that so many rows may break.'
Toml = Mapping[str, Any]


class RulesFile:
    """TOML's parser keeps no positions, so each `start` is the line from which to search for a key."""

    def __init__(self, path: str, text: str) -> None:
        self._path, self._lines, self._folder = path, text.split("\n"), os.path.dirname(path)
        try:
            self._document = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise UsageError(f"{path} is not valid TOML: {error}.") from error

    def plan(self) -> Plan:
        tables, start = self._document.get("dataset"), self._find("dataset", 0)
        self._refuse_strays()
        plan = Plan(list(self._sections(self._document, 0, ("dataset",))))
        if tables is None:
            return plan
        if not (type(tables) is list and tables and all(type(table) is dict for table in tables)):
            raise self._mistake(start, "dataset", "start each data set with [[dataset]], in two brackets.")
        starts = [at for at, line in enumerate(self._lines) if re.match(r"\s*\[\[\s*dataset\s*]]", line)]
        for table, line in zip(tables, starts + [start] * len(tables)):
            dataset = self._dataset(table, line)
            if any(dataset.name == other.name for other in plan.datasets):
                problem = f"another data set is called {show(dataset.name)}. Give this one its own name."
                raise self._mistake(line, "dataset", problem)
            plan.datasets.append(dataset)
        return plan

    def _dataset(self, table: Toml, start: int) -> Dataset:
        entries = list(self._sections(table, start, _OF_DATASET))
        if ("path" in table) == ("from" in table):
            raise self._mistake(start, "dataset", 'give either path = "FILE" or from = "PIPELINE".')
        for key in _OF_DATASET:
            value = table.get(key, key)
            if not (value and (_is_text(value) or (key == "path" and _is_texts(value)))):
                raise self._mistake(self._find(key, start), key, f'write it as {key} = "TEXT".')
        if "from" in table:
            data, name = Data(pipeline=table["from"], folder=self._folder), " ".join(table["from"].split())
            entries.append(Entry("from", data, place=self._place(self._find("from", start), "from")))
        else:
            paths = [table["path"]] if _is_text(table["path"]) else table["path"]
            data, name = Data(tuple(located(path, self._folder) for path in paths)), " ".join(paths)
        return Dataset(table.get("name", name), data, entries)

    def _sections(self, table: Toml, start: int, others: tuple[str, ...]) -> Iterator[Entry]:
        """The plain rules of a table, those that warn, and those that have a tolerance."""
        yield from self._entries(table, start, (*others, *_SECTIONS))
        warned, line = table.get("warn", {}), self._find("warn", start)
        if type(warned) is not dict:
            raise self._mistake(line, "warn", "write it as [warn], and then the rules that only warn.")
        yield from (entry._replace(warns=True) for entry in self._entries(warned, line))
        tolerated, line = table.get("tolerate", {}), self._find("tolerate", start)
        for amount, rules in tolerated.items() if type(tolerated) is dict else [("", None)]:
            if type(rules) is not dict or not re.fullmatch(r"[0-9]+|[0-9]*\.?[0-9]+%", amount):
                raise self._mistake(line, "tolerate", _TOLERATE)
            for entry in self._entries(rules, line):
                if entry.key in _OF_WHOLE_TABLE:
                    raise UsageError(f"{entry.place}: no single row breaks it, so move it out of [tolerate].")
                yield entry._replace(tolerance=Allowance.parse(amount))

    def _entries(self, table: Toml, start: int, others: tuple[str, ...] = ()) -> Iterator[Entry]:
        for key, value in table.items():
            if key in others:
                continue
            line = self._find(key, start)
            if key not in _KEYS:
                raise UsageError(f"{self._path}, line {line + 1}: {_unknown(key, [*_KEYS, *others])}")
            holder, is_sound, example = _KEYS[key]
            items: list[tuple[str | None, Any]]
            if holder is dict and type(value) is dict:
                items = list(_by_path(value))
            else:
                items = [(None, item) for item in (value if holder and type(value) is list else [value])]
            for field, item in items:
                at, name = (line, key) if field is None else (self._find(field, line), f"{key}.{field}")
                if field in _KEYS and not is_sound(item):
                    raise self._mistake(at, name, f"this is inside [{key}]. Move it above the first table.")
                if not is_sound(item) or (holder is dict and field is None):
                    raise self._mistake(at, name, f"write {key} as {example}.")
                yield Entry(key, item, field, folder=self._folder, place=self._place(at, name))

    def _refuse_strays(self) -> None:
        """In TOML, [type] below [[dataset]] is not that data set's, though it looks so."""
        below = False
        for at, line in enumerate(self._lines):
            header = re.match(r"\s*\[+\s*([\w-]+)[^=,]*]\s*(#.*)?$", line)
            below = below or bool(header and header[1] == "dataset")
            if below and header and (key := header[1]) in (*_KEYS, *_SECTIONS):
                problem = f"write [dataset.{key}], or for all data sets move it above the first [[dataset]]."
                raise self._mistake(at, key, problem)

    def _place(self, line: int, name: str) -> str:
        return f"{self._path}, line {line + 1}, in {name}"

    def _mistake(self, line: int, name: str, problem: str) -> UsageError:
        return UsageError(f"{self._place(line, name)}: {problem}")

    def _find(self, key: str, start: int) -> int:
        defines = re.compile(rf"""\s*(\[+([^]=]*\.)?)?\s*["']?{re.escape(key)}["']?\s*[=.\]]""").match
        return next((at for at in range(start, len(self._lines)) if defines(self._lines[at])), start)


def _unknown(key: str, keys: list[str]) -> str:
    near = nearest(key, keys)
    hint = f"Did you mean {near}?" if near else f"The keys are {', '.join(keys)}."
    return f"{show(key)} is no rule. {'Put it right below [[dataset]].' if key in _OF_DATASET else hint}"


def _by_path(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """TOML reads `user.id = …` as a table in a table."""
    for name, value in table.items():
        if type(value) is dict and value:
            yield from ((f"{name}.{rest}", item) for rest, item in _by_path(value))
        else:
            yield name, value
