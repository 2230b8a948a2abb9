"""The report as data: a row for each rule."""

from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from gratum_cli.engine import Context, batches_of
from gratum_cli.formats import Format, load
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.locations.compression import compressing
from gratum_cli.quality.report import Report, printable
from gratum_cli.quality.rules import values_found
from gratum_cli.values import Row

_FIELDS = ("dataset", "rule", "status", "violations", "value", "examples")


def write(reports: Sequence[Report], format: Format, file: str, stream: BinaryIO, ctx: Context) -> None:
    rows = [dict(zip(_FIELDS, map(_inert, cells))) for report in reports for cells in _cells(report)]
    for row in () if format.json else rows:  # one cell each
        row["examples"] = "\n".join(row["examples"])
        if type(row["value"]) is dict:
            row["value"] = values_found(row["value"])
    with compressing(stream, file) as packed:
        load(format.writer)(batches_of(rows), packed, WriteOptions(), ctx.note)


def _cells(report: Report) -> Iterator[tuple[Any, ...]]:
    for outcome in report.outcomes:
        examples = [outcome.skipped] if outcome.skipped else outcome.examples
        status = report.status(outcome)
        yield report.subject, outcome.name, status, outcome.violations, _value(outcome.found), examples
    if report.error:
        yield report.subject, "complete input", "fail", 1, None, [report.error]


def _value(found: Row) -> Any:
    """One value, or else each under the text of its aggregate."""
    return next(iter(found.values())) if len(found) == 1 else found or None


def _inert(value: Any) -> Any:
    if type(value) is dict:
        return {printable(name): _inert(item) for name, item in value.items()}
    if type(value) is list:
        return list(map(_inert, value))
    return printable(value) if isinstance(value, str) else value
