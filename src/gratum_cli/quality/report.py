"""What a check found."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from gratum_cli.engine import redact
from gratum_cli.quality.rules import Finding
from gratum_cli.values import counted, defuse

SHOWN_FINDINGS = 5


@dataclass
class Outcome:
    """How one rule fared."""

    name: str
    warns: bool = False  # it fails nothing
    rows: int = 0  # that broke it
    input_faults: int = 0  # of the input as a whole, which --max-rejects never allows
    first: list[Finding] = field(default_factory=list)
    skipped: str | None = None  # why it says nothing of the data
    tolerated: bool | None = None  # whether the rows are within its own tolerance, if it has one
    found: dict[str, Any] = field(default_factory=dict)  # the value of each aggregate in it

    def add(self, findings: Iterable[Finding]) -> None:
        self.first += (finding for _, finding in zip(range(SHOWN_FINDINGS - len(self.first)), findings))

    @property
    def violations(self) -> int:
        return self.rows + self.input_faults

    @property
    def headline(self) -> str:
        if self.skipped:
            return printable(f"{self.name}: {self.skipped}")
        limit = {None: "", True: ", within its tolerance", False: ", beyond its tolerance"}[self.tolerated]
        return printable(
            f"{self.name}: {f'broken by {counted(self.rows)}{limit}' if self.rows else 'broken'}"
        )

    @property
    def examples(self) -> list[str]:
        return [printable(str(finding)) for finding in self.first]

    @property
    def details(self) -> list[str]:
        more = self.violations - len(self.first)
        return [*self.examples, *[f"and {more:,} more"] * bool(more)]


@dataclass
class Report:
    """On one data set."""

    dataset: str  # its name in a baseline
    subject: str  # and for a person
    outcomes: list[Outcome]
    rows: int = 0
    seconds: float = 0.0
    rows_allowed: bool = False  # by --max-rejects
    error: str | None = None  # why the check did not see all of the data
    measured: dict[str, Any] = field(default_factory=dict)  # for the next baseline

    def status(self, outcome: Outcome) -> str:
        allowed = self.rows_allowed if outcome.tolerated is None else outcome.tolerated
        if not outcome.warns and (outcome.input_faults or (outcome.rows and not allowed)):
            return "fail"
        return "warn" if outcome.violations else "skip" if self.error or outcome.skipped else "pass"

    @property
    def unreadable(self) -> Outcome:
        return self.outcomes[0]

    @property
    def rows_read(self) -> int:
        return self.rows + self.unreadable.rows

    @property
    def remarkable(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.violations or outcome.skipped]

    @property
    def verdict(self) -> str:
        """The worst status."""
        statuses = set(map(self.status, self.outcomes))
        return "fail" if self.error or "fail" in statuses else "warn" if "warn" in statuses else "pass"

    @property
    def extent(self) -> str:
        return f"{counted(self.rows)}, {counted(len(self.outcomes), 'rule')}"

    def lines(self) -> list[str]:
        """The rules that did not simply pass, for a person."""
        lines = []
        for outcome in self.remarkable:
            lines.append(f"{self.status(outcome).upper()}  {outcome.headline}")
            lines += (f"      {line}" for line in outcome.details)
        return lines


def printable(text: str) -> str:
    """One line with no secrets, nothing that XML cannot hold, and no command to a CI runner."""
    line = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in redact(text))
    return re.sub(r"^\s*:(?=:)", r"\g<0> ", defuse(line))  # GitHub also obeys `::` at the start of a line
