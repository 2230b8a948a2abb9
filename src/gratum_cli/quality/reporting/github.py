"""GitHub's workflow commands."""

import re
from collections.abc import Iterator

from gratum_cli.quality.report import Report, printable
from gratum_cli.quality.rules import Finding


def annotations(report: Report) -> Iterator[str]:
    if report.error:
        yield f"::error title={_percent(report.subject, ':,')}::{_percent(report.error)}"
    for outcome in report.outcomes:
        level = "error" if report.status(outcome) == "fail" else "warning"
        for reason, number, origin in outcome.first:
            known = {"file": origin, "line": origin and number, "title": outcome.headline}
            properties = (f"{name}={_percent(str(value), ':,')}" for name, value in known.items() if value)
            message = reason if origin else str(Finding(reason, number))
            yield f"::{level} {','.join(properties)}::{_percent(message)}"


def _percent(text: str, also: str = "") -> str:
    return re.sub(f"[%{also}]", lambda char: f"%{ord(char[0]):02X}", printable(text))
