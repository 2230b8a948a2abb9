"""Pipeline text that is filled in anew for each row."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

from gratum_cli.engine.commits.trail import Followed
from gratum_cli.engine.rejections import MISSING_DATA, RUNTIME_ERROR, Rejected
from gratum_cli.engine.scope import Scope, one_pipeline, shaped
from gratum_cli.engine.step import Sink, Step
from gratum_cli.engine.words import placeholders
from gratum_cli.errors import Failure, UsageError
from gratum_cli.values import Row, is_blank

_REMOTE_SOURCES = ("http", "ssh", "sql", "mongo")
_STAND_INS = ("1", "https://host.invalid/rows.csv")


class _AnyRow(dict[str, Any]):
    """Stands in for a row while the text is checked, and records what is asked of it."""

    def __init__(self, value: str, asked: dict[str, bool]) -> None:
        self._value, self._asked = value, asked

    def __contains__(self, name: Any) -> bool:
        self._asked.setdefault(name, False)
        return True

    def __missing__(self, name: str) -> str:
        self._asked[name] = True
        return self._value


class Template:
    def __init__(self, text: str, scope: Scope) -> None:
        self._words, self._scope = one_pipeline(text), scope
        self._asked: dict[str, bool] = {}  # each field, and whether it is filled in rather than read by code
        checked = [self._check(words) for words in self._words]
        for step in checked:
            if isinstance(step, Followed) and step.keeps_state:
                raise UsageError(f"{step.settings.command} must be a step of run itself, not of exchange.")
        if checked[0]:
            shaped([checked[0]], source=True)
        if all(checked):
            scope.chain([step for step in checked if step])
        self.fields = [name for name in self._asked if name not in set(scope.outer_row)]
        self.waits = self._words[0][0] in _REMOTE_SOURCES or any("://" in word for word in self._words[0])
        self.is_paced = bool(re.search(r"(?<!\S)--rate[=\s]", text))  # only threads can share a rate
        self.gives_rows = checked[-1] is None or checked[-1].gives_rows
        self.saves = any(step is None or isinstance(step, Sink) or step.drains for step in checked[1:])

    def _check(self, words: list[str]) -> Step | None:
        """An error is the text's if it is the same whatever the row holds."""
        _refuse_shared_rejects(words)
        errors = []
        for value in _STAND_INS:
            try:
                return replace(self._scope, outer_row=_AnyRow(value, self._asked)).steps([words])[0]
            except Failure as error:  # such as a missing -f FILE, whose name has the stand-in
                errors.append(error)
        if len(set(map(str, errors))) == 1:
            raise errors[0]
        return None

    def steps(self, row: Row) -> list[Step]:
        values = {**dict.fromkeys(self._asked), **self._scope.outer_row, **row}
        for name, filled_in in self._asked.items():
            if filled_in and is_blank(values[name]):
                raise Rejected(f"{name} is blank", MISSING_DATA)
        try:
            return shaped(replace(self._scope, outer_row=values).steps(self._words), source=True)
        except Failure as error:
            raise Rejected(str(error).rstrip("."), RUNTIME_ERROR) from error


def _refuse_shared_rejects(words: list[str]) -> None:
    joined = [word.partition("=")[::2] for word in words if "=" in word]
    for option, target in [*pairwise(words), *joined]:
        if option in ("--rejects", "--on-reject") and not placeholders(target):
            raise UsageError(f"each row would overwrite what {option} kept. Give it to exchange itself.")
