"""What a check found, for a person, for JUnit readers and for GitHub."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from gratum_cli.engine import redact
from gratum_cli.quality.input_rules import counted
from gratum_cli.quality.rules import Finding

SHOWN_FINDINGS = 5


@dataclass
class Outcome:
    """How one rule fared."""

    name: str
    rows: int = 0  # that broke it
    input_faults: int = 0  # of the input as a whole, which --max-rejects never allows
    first: list[Finding] = field(default_factory=list)
    skipped: str | None = None  # why it says nothing of the data

    def add(self, findings: Iterable[Finding]) -> None:
        self.first += (finding for _, finding in zip(range(SHOWN_FINDINGS - len(self.first)), findings))

    @property
    def headline(self) -> str:
        return f"{self.name}: {f'broken by {counted(self.rows)}' if self.rows else 'broken'}"

    @property
    def details(self) -> list[str]:
        more = self.rows + self.input_faults - len(self.first)
        return [*map(_printable, map(str, self.first)), *[f"and {more:,} more"] * bool(more)]


@dataclass
class Report:
    subject: str
    outcomes: list[Outcome]
    rows_allowed: bool = False  # by --max-rejects
    error: str | None = None  # why the check did not see all of the data

    @property
    def broken(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.first]

    def fails(self, outcome: Outcome) -> bool:
        return bool(outcome.input_faults or (outcome.rows and not self.rows_allowed))

    def text(self) -> str:
        lines = []
        for outcome in self.broken:
            lines.append(f"{'FAIL' if self.fails(outcome) else 'WARN'}  {_printable(outcome.headline)}")
            lines += (f"      {line}" for line in outcome.details)
        return "\n".join(lines)

    def github(self) -> str:
        """The text, and then workflow commands that put each finding beside its line."""
        # The runner would take `##[` anywhere in a line, or `::` at its start, for a command.
        lines = [re.sub(r"(?m)^( *):(?=:)", r"\1: ", self.text()).replace("##[", "## [")]
        for outcome in self.broken:
            for reason, number, origin in outcome.first:
                known = {"file": origin, "line": origin and number, "title": outcome.headline}
                properties = ",".join(
                    f"{name}={_percent(str(value), ':,')}" for name, value in known.items() if value
                )
                message = reason if origin else str(Finding(reason, number))
                lines.append(
                    f"::{'error' if self.fails(outcome) else 'warning'} {properties}::{_percent(message)}"
                )
        return "\n".join(lines)

    def junit(self, seconds: float) -> bytes:
        """A test case for each rule. If the input broke, a rule with no findings is skipped, not passed."""
        from xml.etree.ElementTree import Element, SubElement, indent, tostring

        subject = _printable(self.subject)
        suites = Element("testsuites", name="gratum check")
        suite = SubElement(suites, "testsuite", name=subject)
        for outcome in self.outcomes:
            case = SubElement(suite, "testcase", classname=subject, name=_printable(outcome.name))
            headline, details = _printable(outcome.headline), "\n".join(outcome.details)
            if self.fails(outcome):
                SubElement(case, "failure", message=headline, type="violation").text = details
            elif self.error or outcome.skipped:
                SubElement(case, "skipped", message=outcome.skipped or "not all rows were checked")
            elif outcome.rows:
                SubElement(case, "system-out").text = f"{headline}, which --max-rejects allows\n{details}"
        if self.error:
            case = SubElement(suite, "testcase", classname=subject, name="complete input")
            SubElement(case, "error", message=_printable(self.error), type="error")
        for element in (suites, suite):
            element.set("tests", str(len(suite)))
            element.set("failures", str(len(suite.findall("*/failure"))))
            element.set("errors", str(len(suite.findall("*/error"))))
            element.set("time", f"{seconds:.3f}")
        suite.set("skipped", str(len(suite.findall("*/skipped"))))
        indent(suites)
        return bytes(tostring(suites, encoding="utf-8", xml_declaration=True)) + b"\n"


def _printable(text: str) -> str:
    """One line with no secrets, and nothing that XML cannot hold."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in redact(text))


def _percent(text: str, also: str = "") -> str:
    return re.sub(f"[%{also}]", lambda char: f"%{ord(char[0]):02X}", _printable(text))
