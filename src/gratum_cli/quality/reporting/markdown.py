"""A summary for a pull request. What comes from data is code there, so it links to nothing."""

import re
from collections.abc import Sequence

from gratum_cli.quality.report import Report, printable
from gratum_cli.quality.rules import values_found

_STATUSES = ("pass", "warn", "fail", "skip")


def render(reports: Sequence[Report]) -> bytes:
    failed = sum(report.verdict == "fail" for report in reports)
    lines = [
        f"## Data check: {f'{failed:,} of {len(reports):,} failed' if failed else 'passed'}",
        "",
        "| Data set | Result | Rows | Rules passed | Warned | Failed | Skipped |",
        "| --- | --- | --: | --: | --: | --: | --: |",
    ]
    for report in reports:
        statuses = list(map(report.status, report.outcomes))
        result = "**FAIL**" if report.verdict == "fail" else report.verdict
        counts = (f"{count:,}" for count in (report.rows, *map(statuses.count, _STATUSES)))
        lines.append(f"| {' | '.join([_code(report.subject).replace('|', '¦'), result, *counts])} |")
    for report in reports:
        if details := _details(report):
            lines += ["", f"### {_code(report.subject)}", "", *(f"    {line}" for line in details)]
    return "\n".join([*lines, ""]).encode()


def _details(report: Report) -> list[str]:
    measured = [
        printable(f"PASS  {outcome.name}: {values_found(outcome.found)}")
        for outcome in report.outcomes
        if outcome.found and report.status(outcome) == "pass"
    ]
    return [*[f"FAIL  {printable(report.error or '')}"] * bool(report.error), *report.lines(), *measured]


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * ("`" in text)
    return f"{fence}{padding}{printable(text)}{padding}{fence}"
