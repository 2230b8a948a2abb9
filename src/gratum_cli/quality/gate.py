"""Runs rules over the rows: passes the valid ones on, rejects the others, and reports."""

import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from time import perf_counter

from gratum_cli.engine import Batch, Batches, Context, FieldWatch, Gather, Rejection, Rejections, Step, Table
from gratum_cli.errors import Abandoned, Failure, UsageError, as_failure
from gratum_cli.formats import is_delimited
from gratum_cli.locations import open_unstaged
from gratum_cli.quality.input_rules import Header
from gratum_cli.quality.report import Outcome, Report
from gratum_cli.quality.rules import Finding, Rule
from gratum_cli.values import show, splits

_QUOTED = re.compile(r'"(?:[^"\\…]|\\.)*["…]')


class _Violation(Rejection):
    """A rejection by a rule, which the report has already."""


def _stdin_is_null() -> bool:
    with suppress(OSError):
        return os.path.samestat(os.fstat(sys.stdin.fileno()), os.stat(os.devnull))
    return False


class Gate:
    def __init__(
        self, rules: Sequence[Rule], readers: Mapping[str, list[Step]], junit: str | None, no_values: bool
    ) -> None:
        """`readers` has a pipeline for each file. With none, it checks the rows that it is given."""
        self._readers, self._junit, self._no_values = readers, junit, no_values
        self._rules = {rule: Outcome(rule.name) for rule in rules}
        self._unreadable = Outcome("readable rows")
        self._report = Report(" ".join(readers), [self._unreadable, *self._rules.values()])
        self._headers = [rule for rule in rules if isinstance(rule, Header)]
        # A missing column that --columns lists is a finding, not a misspelt field.
        listed = {name for header in self._headers for name in header.names}
        self._needs = [field for rule in rules for field in rule.needs if field not in listed]
        self._touches = [field for rule in rules for field in rule.touches]
        self._rows = 0

    def step(self) -> Step:
        return Gather(
            self._run, needs=self._needs, touches=self._touches, takes_rows=not self._readers, drains=True
        )

    def _run(self, batches: Batches, ctx: Context) -> Batches:
        ctx.audit(self._count_unreadable, show_values=not self._no_values)
        with self._reporting(ctx):
            for rule in self._rules:
                rule.prepare(ctx)
            for batch in self._read(ctx) if self._readers else self._given(batches, ctx):
                self._rows += len(batch)
                valid = ctx.reject(batch, self._judge(batch))
                self._judge_input(ctx, ended=False)
                yield valid
            self._judge_input(ctx, ended=True)
            self._skip_rules_on_missing_columns()
            if not self._rules:
                ctx.note(
                    "no rule was given, so this shows only that the rows can be read; see describe --checks"
                )

    def _given(self, batches: Batches, ctx: Context) -> Batches:
        """The rows of the step above. If none come, its header still shows a misspelt field."""
        header: dict[str, None] = {}
        for batch in batches:
            if not batch:
                header |= dict.fromkeys(batch.names())
            yield batch
        if not self._rows and header:
            self._require(list(header), "", ctx)
        if not self._rows and ctx.reading.from_stdin and _stdin_is_null():  # as under cron and in CI
            raise UsageError("there is nothing to check. Give a FILE, or put a source before it.")

    def _read(self, ctx: Context) -> Batches:
        watch = FieldWatch(() if ctx.missing_ok else self._needs, ctx.warn)
        for file, steps in self._readers.items():
            steps[0].touches, empty = [*steps[0].touches, *self._touches], True
            for batch in ctx.run(steps):
                empty = empty and not (batch or batch.names())
                if batch.has_header and not empty:
                    self._require(batch.names(), batch.origin or file, ctx)
                watch.see(batch)
                yield batch
            for header in self._headers if empty else ():
                header.expect(file)
            if empty and self._needs and not ctx.missing_ok and is_delimited(file):
                raise Failure(f"{file} is empty: it has no header with {show(self._needs[0])}.")
        watch.end()

    def _require(self, header: Sequence[str], file: str, ctx: Context) -> None:
        """Each header has the fields of the rules, even if another file has them or no row follows."""
        missing = [
            field
            for field in self._needs
            if field not in header and all(parent not in header for parent, _ in splits(field))
        ]
        if missing and not ctx.missing_ok:
            names = Table({name: [None] for name in header})
            FieldWatch(missing, None, file).see(names, columns_known=True)

    def _judge(self, batch: Batch) -> Rejections:
        """A row counts for every rule that it breaks, and takes its category from the first."""
        violations: Rejections = {}
        for rule, outcome in self._rules.items():
            broken = rule.judge(batch)
            if self._no_values and rule.masked_reason:
                broken = {index: why._replace(reason=rule.masked_reason) for index, why in broken.items()}
            outcome.rows += len(broken)
            outcome.add(
                Finding(why.reason, batch.numbers[index], batch.origin) for index, why in broken.items()
            )
            for index, (category, reason, exception) in broken.items():
                if earlier := violations.get(index):
                    category, reason = earlier.category, f"{earlier.reason}; {reason}"
                    exception = earlier.exception or exception
                violations[index] = _Violation(category, reason, exception)
        return violations

    def _judge_input(self, ctx: Context, ended: bool) -> None:
        for rule, outcome in self._rules.items():
            if findings := rule.judge_input(self._rows, ended):
                if self._no_values and rule.masked_reason:
                    findings = [finding._replace(reason=rule.masked_reason) for finding in findings]
                if not outcome.input_faults:
                    ctx.fail(f"{findings[0]}.")
                outcome.input_faults += len(findings)
                outcome.add(findings)

    def _skip_rules_on_missing_columns(self) -> None:
        """The report names a missing column once, and not again for each row and rule."""
        missing = {name for header in self._headers for name in header.missing_everywhere()}
        for rule, outcome in self._rules.items():
            if not missing.isdisjoint(rule.needs):
                outcome.rows, outcome.first, outcome.skipped = 0, [], "its column is missing"

    def _count_unreadable(self, faults: Sequence[tuple[int, str | None, Rejection]]) -> None:
        """Take the faults of whatever reads the input."""
        findings = [
            Finding("the row cannot be read" if self._no_values else why.reason, number, origin)
            for number, origin, why in faults
            if not isinstance(why, _Violation)
        ]
        self._unreadable.rows += len(findings)
        self._unreadable.add(findings)

    @contextmanager
    def _reporting(self, ctx: Context) -> Iterator[None]:
        """The JUnit file is not staged, since it is wanted most when the pipeline fails."""
        start = perf_counter()
        with open_unstaged(self._junit, ctx) if self._junit else nullcontext() as junit:
            try:
                yield
            except Abandoned:
                self._report.error = "stopped, because a step below it failed."
                raise
            except Exception as error:
                failure = as_failure(error)
                if self._no_values and not isinstance(failure, UsageError):
                    failure = Failure(_QUOTED.sub("a value", str(failure)))
                self._report.error = str(failure)
                raise failure from failure.__cause__
            finally:
                if not ctx.outputs.signals.interrupted:
                    self._conclude(ctx)
                    if junit:
                        junit.stream.write(self._report.junit(perf_counter() - start))
                        junit.finish()
                        junit.commit()

    def _conclude(self, ctx: Context) -> None:
        report, verdict = self._report, ctx.verdict()
        report.rows_allowed = verdict.faults_allowed
        report.subject = report.subject or ctx.name
        failed = any(map(report.fails, report.broken))
        if not report.error and (verdict.upstream_faulty or (verdict.anything_faulty and not failed)):
            report.error = "another step had faulty rows."
        if report.broken and (failed or not ctx.quiet):
            ctx.say(report.github() if os.environ.get("GITHUB_ACTIONS") == "true" else report.text())
