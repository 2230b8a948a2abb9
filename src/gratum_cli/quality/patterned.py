"""Rules whose fields hold patterns. A check reports as it reads, so the header or the first row decides."""

from collections.abc import Callable, Sequence

from gratum_cli.engine import Batch, Rejections
from gratum_cli.engine.patterned import Matcher, Matches
from gratum_cli.errors import Failure, UsageError
from gratum_cli.quality.input_rules import Header
from gratum_cli.quality.rules import Finding, Required, Rule, Unique
from gratum_cli.values import show
from gratum_cli.values.patterns import expanded

_RULES: dict[str, Callable[[list[str]], Sequence[Rule]]] = {
    "required": lambda fields: list(map(Required, fields)),
    "unique": lambda fields: [Unique(fields)],
    "columns": lambda fields: [Header(fields)],
}


def patterned_rule(key: str, value: str | Sequence[str]) -> Rule | None:
    if key not in _RULES:
        return None
    names = [value] if isinstance(value, str) else value
    return _Patterned(key, names) if any("*" in name for name in names) else None


class _Patterned(Rule):
    def __init__(self, key: str, names: Sequence[str]) -> None:
        name = f"{key} {','.join(names)}"
        plain = [] if key == "columns" else [field for field in names if "*" not in field]
        super().__init__(name, None if key == "required" else f"{name} does not hold", plain)
        self._make, self._names = _RULES[key], names
        self._matcher = Matcher([field for field in names if "*" in field])
        self._matches: Matches = {}
        self._rules: Sequence[Rule] = ()

    def judge(self, batch: Batch) -> Rejections:
        if not self._rules and (batch or (batch.has_header and batch.names())):
            self._begin(batch.take([0]) if batch else batch)
        for pattern, fields in self._matcher.see(batch).items() if self._rules else ():
            if late := [field for field in fields if field not in self._matches[pattern]]:
                raise Failure(
                    f"{self.name}: {show(late[0])} matches, but the first row lacks it. List the fields."
                )
        broken: Rejections = {}
        for rule in reversed(self._rules):
            broken |= rule.judge(batch)
        return dict(sorted(broken.items()))

    def judge_input(self, rows: int, ended: bool) -> list[Finding]:
        return [finding for rule in self._rules for finding in rule.judge_input(rows, ended)]

    def _begin(self, first: Batch) -> None:
        self._matches = self._matcher.see(first)
        for pattern, fields in self._matches.items():
            if not fields:
                raise UsageError(f"{self.name}: no field of the header or first row matches {show(pattern)}.")
        self._rules = self._make(
            [field for found in expanded(self._names, self._matches.get) for field in found]
        )
