"""Rules whose fields hold patterns. A check reports as it reads, so the header or the first row decides."""

from collections.abc import Callable, Sequence

from gratum_cli.engine import Batch, Rejections
from gratum_cli.engine.patterned import Matcher, Matches
from gratum_cli.errors import Failure, UsageError
from gratum_cli.quality.input_rules import Header
from gratum_cli.quality.rules import Finding, Required, Rule, Unique
from gratum_cli.values import show
from gratum_cli.values.patterns import expanded, has_wildcard

_RULES: dict[str, Callable[[list[str]], Sequence[Rule]]] = {
    "required": lambda fields: list(map(Required, fields)),
    "unique": lambda fields: [Unique(fields)],
    "columns": lambda fields: [Header(fields)],
}


def patterned_rule(key: str, value: str | Sequence[str]) -> Rule | None:
    if key not in _RULES:
        return None
    names = [value] if isinstance(value, str) else value
    if key == "columns" and "*" not in "".join(names):  # a missing `Paid?` is a finding, not a pattern
        return None
    return _Patterned(key, names) if any(map(has_wildcard, names)) else None


class _Patterned(Rule):
    def __init__(self, key: str, names: Sequence[str]) -> None:
        name = f"{key} {','.join(names)}"
        plain = [] if key == "columns" else [field for field in names if not has_wildcard(field)]
        super().__init__(name, None if key == "required" else f"{name} does not hold", plain)
        self._make, self._names = _RULES[key], names
        self._matcher = Matcher(list(filter(has_wildcard, names)))
        self._matches: Matches | None = None  # until the header or the first row
        self._rules: Sequence[Rule] = ()

    def judge(self, batch: Batch) -> Rejections:
        if self._matches is None:
            if not (batch or (batch.has_header and batch.names())):
                return {}
            self._matches = self._begin(batch.take([0]) if batch else batch)
        for pattern, fields in self._matcher.see(batch).items():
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

    def _begin(self, first: Batch) -> Matches:
        matches = self._matcher.see(first)
        for pattern, fields in matches.items():
            if not (fields or self.missing_ok):
                raise UsageError(
                    f"{self.name}: no field of the header or first row matches {show(pattern)}. "
                    "(--missing-ok allows this.)"
                )

        def found(name: str) -> Sequence[str] | None:
            """A `Paid?` that matches nothing is a name, which some rows may lack."""
            return matches.get(name) if "*" in name else matches.get(name) or None

        fields = [field for listed in expanded(self._names, found) for field in listed]
        self._rules = self._make(fields) if fields else ()
        return matches
