"""The rules about the input as a whole: its header, and how many rows it has."""

from collections.abc import Sequence

from gratum_cli.engine import Batch, Rejections
from gratum_cli.quality.rules import Finding, Rule
from gratum_cli.values import counted, show


class MinRows(Rule):
    def __init__(self, least: int) -> None:
        super().__init__(f"min-rows {least}", None)
        self._least = least

    def judge_input(self, rows: int, ended: bool) -> list[Finding]:
        too_few = ended and rows < self._least
        return [Finding(f"the input has {counted(rows)}, fewer than {self._least:,}")] * too_few


class MaxRows(Rule):
    def __init__(self, most: int) -> None:
        super().__init__(f"max-rows {most}", None)
        self._most, self._said = most, False

    def judge_input(self, rows: int, ended: bool) -> list[Finding]:
        if self._said or rows <= self._most:
            return []
        self._said = True
        return [Finding(f"the input has more than {counted(self._most)}")]


class Header(Rule):
    """Each file has these fields and no others, and its first row has them in this order.

    A contract may allow `others`, `fewer`, or any order.
    """

    def __init__(
        self, names: Sequence[str], ordered: bool = True, others: bool = False, fewer: bool = False
    ) -> None:
        super().__init__("columns", "the columns are not the listed ones")
        self.names, self._ordered, self._others, self._fewer = names, ordered, others, fewer
        self._seen: dict[str | None, dict[str, None]] = {}  # by file
        self._findings: list[Finding] = []

    def judge(self, batch: Batch) -> Rejections:
        names = list(batch.columns())
        if not (names or batch):
            return {}
        if batch.origin not in self._seen:
            self._seen[batch.origin] = {}
            if self._ordered:
                self._check_order(list(batch.take([0]).columns()) if batch else names, batch.origin)
        seen = self._seen[batch.origin]
        for name in names:
            if name not in seen and name not in self.names and not self._others:
                in_header = batch.has_header and (batch.origin or not batch)  # stdin has rows either way
                row = None if in_header else batch.numbers[batch.named(name).present.index(1)]
                self._findings.append(Finding(f"the column {show(name)} is not listed", row, batch.origin))
        seen |= dict.fromkeys(names)
        return {}

    def _check_order(self, names: list[str], origin: str | None) -> None:
        listed = [name for name in self.names if name in names]
        for found, wanted in zip((name for name in names if name in listed), listed):
            if found != wanted:
                reason = f"the column {show(found)} comes before {show(wanted)}, not after it"
                self._findings.append(Finding(reason, None, origin))
                return

    def judge_input(self, rows: int, ended: bool) -> list[Finding]:
        found, self._findings = self._findings, []
        for origin, seen in self._seen.items() if ended else ():
            missing = [name for name in self.names if name not in seen]
            if self._fewer and (not self._others or len(missing) < len(self.names)):
                continue
            found += [Finding(f"the column {show(name)} is missing", None, origin) for name in missing]
        return found

    def missing_everywhere(self) -> set[str]:
        return set(self.names).difference(*self._seen.values()) if self._seen else set()

    def expect(self, file: str) -> None:
        """After a file that gave nothing, not even a header."""
        self._seen.setdefault(file, {})
