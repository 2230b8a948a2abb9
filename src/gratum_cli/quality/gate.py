"""The check of one input: passes the valid rows on, rejects the others, and reports."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from gratum_cli.engine import Batches, Context, Gather, Step
from gratum_cli.engine.passing import keeps
from gratum_cli.errors import UsageError
from gratum_cli.quality.building import Builder
from gratum_cli.quality.inspection import Inspection
from gratum_cli.quality.plan import Dataset
from gratum_cli.quality.reporting import Reporting, say
from gratum_cli.values.data_types import Types, agreed


def _stdin_is_null() -> bool:
    with suppress(OSError):
        return os.path.samestat(os.fstat(sys.stdin.fileno()), os.stat(os.devnull))
    return False


class Gate:
    def __init__(self, dataset: Dataset, builder: Builder, reporting: Reporting) -> None:
        data, rules = builder.build(dataset)
        self._builder, self._reporting, self._has_rules = builder, reporting, bool(rules)
        self._readers = data.readers(builder.scope)
        self._key_readers = {source: source.readers(builder.scope) for source in builder.keys.sources}
        self._inspection = Inspection(rules, dataset.name, " ".join(self._readers), reporting.no_values)
        self._report = self._inspection.report

    def step(self) -> Step:
        needs, touches = self._inspection.needs, self._inspection.touches
        given, types = not self._readers, self._types_read if self._readers else keeps
        return Gather(self._run, needs=needs, touches=touches, takes_rows=given, drains=True, types=types)

    def _types_read(self, given: Types, nested: Sequence[Types]) -> Types:
        return agreed(nested[sum(map(len, self._key_readers.values())) :])

    def _run(self, batches: Batches, ctx: Context) -> Batches:
        inspection, builder = self._inspection, self._builder
        self._report.subject = self._report.subject or ctx.name
        with self._reporting.written([self._report], ctx):
            try:
                with inspection.auditing(ctx):
                    for source, readers in self._key_readers.items():
                        builder.keys.read(source, readers, ctx)
                    rows = inspection.read(self._readers, ctx) if self._readers else self._given(batches, ctx)
                    yield from inspection.valid(rows, ctx, ctx.fail)
            finally:
                if not ctx.outputs.signals.interrupted:
                    self._conclude(ctx)
        if not self._has_rules:
            ctx.note("no rule was given, so this shows only that the rows can be read; see describe --checks")
        if self._report.verdict != "fail":
            builder.baseline.update([self._report], ctx)

    def _given(self, batches: Batches, ctx: Context) -> Batches:
        """The rows of the step above. If none come, its header still shows a misspelt field."""
        header: dict[str, None] = {}
        for batch in batches:
            if not batch:
                header |= dict.fromkeys(batch.names())
            yield batch
        if not self._report.rows and header:
            self._inspection.require(list(header), "", ctx)
        if not self._report.rows and ctx.reading.from_stdin and _stdin_is_null():  # as under cron and in CI
            raise UsageError("there is nothing to check. Give a FILE, or put a source before it.")

    def _conclude(self, ctx: Context) -> None:
        report, verdict = self._report, ctx.verdict()
        report.rows_allowed = verdict.faults_allowed
        failed = "fail" in map(report.status, report.outcomes)
        if not report.error and (verdict.upstream_faulty or (verdict.anything_faulty and not failed)):
            report.error = "another step had faulty rows."
        if failed or not ctx.quiet:
            say(report.lines(), [report], ctx)
