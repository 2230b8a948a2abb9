"""A rule for the whole table, which may compare it with the last good run."""

from collections.abc import Mapping
from typing import Any

from gratum_cli.engine import Batch, Rejected, Rejections, Scope
from gratum_cli.expressions.aggregates import Summary
from gratum_cli.quality.rules import Finding, Rule, values_found


class Asserts(Rule):
    def __init__(self, code: str, scope: Scope, baseline: Mapping[str, Any]) -> None:
        self._summary = summary = Summary(code, scope, hooks=["before"])
        text = " ".join(summary.text.split())
        super().__init__(f"assert {text}", f"{text} does not hold", summary.needs)
        self.touches = summary.touches
        self._before = {call: baseline.get(inner.text) for call, inner in summary.hooked.items()}

    def judge(self, batch: Batch) -> Rejections:
        """A row breaks it only if an aggregate cannot take its value."""
        return self._summary.add(batch)

    def judge_input(self, rows: int, ended: bool) -> list[Finding]:
        if not ended:
            return []
        summary = self._summary
        self.found = summary.values()
        try:
            self.measured = {inner.text: inner.result() for inner in summary.hooked.values()}
            if None in self._before.values():
                self.skipped = "there is no baseline for it yet; see --baseline and --update-baseline"
                return []
            self.found |= self._before
            if summary.result(self._before):
                return []
        except Rejected as error:
            return [Finding(error.rejection.reason)]  # which shows the values
        return [Finding(f"{self.masked_reason} ({values_found(self.found)})")]
