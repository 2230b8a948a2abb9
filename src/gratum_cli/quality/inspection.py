"""Runs the rules of one data set over its rows, and fills in its report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from time import perf_counter

from gratum_cli.engine import Batch, Batches, Context, FieldWatch, Rejection, Rejections, Step, Table
from gratum_cli.errors import Abandoned, UpstreamFailure, as_failure
from gratum_cli.formats import is_delimited
from gratum_cli.quality.input_rules import Header
from gratum_cli.quality.masking import PlainFailure, masked
from gratum_cli.quality.plan import Entry
from gratum_cli.quality.report import Outcome, Report, printable
from gratum_cli.quality.rules import Finding, Rule
from gratum_cli.values import counted, show, splits


class _Violation(Rejection):
    """A rejection by a rule, which the report has already."""


class Inspection:
    def __init__(self, rules: Mapping[Rule, Entry], dataset: str, subject: str, no_values: bool) -> None:
        self._entries, self._no_values = rules, no_values
        self._rules = {rule: Outcome(rule.name, entry.warns) for rule, entry in rules.items()}
        self._unreadable = Outcome("readable rows")
        self.report = Report(dataset, subject, [self._unreadable, *self._rules.values()])
        self._headers = [rule for rule in rules if isinstance(rule, Header)]
        # A missing column that --columns lists is a finding, not a misspelt field.
        self._binding = [header for header in self._headers if not rules[header].warns]
        listed = {name for header in self._binding for name in header.names}
        self.needs = [field for rule in rules for field in rule.needs if field not in listed]
        self.touches = [field for rule in rules for field in rule.touches]
        self.faults = 0  # the rows that are rejected, or cannot be read

    @contextmanager
    def auditing(self, ctx: Context) -> Iterator[None]:
        """Meanwhile unreadable rows go into the report, and so does an error that ends the step."""
        ctx.audit(self._count_unreadable, show_values=not self._no_values)
        start = perf_counter()
        try:
            yield
        except Abandoned:
            self.report.error = "stopped, because a step below it failed."
            raise
        except Exception as error:
            failure = as_failure(error)
            if self._no_values and not isinstance(failure, UpstreamFailure):
                failure = masked(failure)
            failure.args = (printable(str(failure)),)
            self.report.error = str(failure)
            raise failure from failure.__cause__
        finally:
            ctx.flush()
            self.report.seconds = perf_counter() - start

    def valid(self, batches: Batches, ctx: Context, fail: Callable[[str], None]) -> Batches:
        """The rows that may go on. `fail` hears of each rule that fails with no row to reject."""
        for rule in self._rules:
            rule.missing_ok = ctx.missing_ok
        for batch in batches:
            self.report.rows += len(batch)
            valid = ctx.reject(batch, self._judge(batch))
            self._judge_input(fail, ended=False)
            yield valid
        self._judge_input(fail, ended=True)
        missing = {name for header in self._binding for name in header.missing_everywhere()}
        for rule, outcome in self._rules.items():
            outcome.skipped = rule.skipped
            outcome.found = {} if self._no_values else rule.found
            self.report.measured |= rule.measured
            if not missing.isdisjoint(rule.needs):  # it is named once, and not for each row and rule
                outcome.rows, outcome.first, outcome.skipped = 0, [], "its column is missing"
            else:
                self._judge_tolerance(rule, outcome, fail)

    def read(self, readers: Mapping[str, list[Step]], ctx: Context) -> Batches:
        watch = FieldWatch(() if ctx.missing_ok else self.needs, ctx.warn)
        for file, steps in readers.items():
            steps[0].touches, empty = [*steps[0].touches, *self.touches], True
            for batch in ctx.run(steps):
                empty = empty and not (batch or batch.names())
                if batch.has_header and not empty:
                    self.require(batch.names(), batch.origin or file, ctx)
                watch.see(batch)
                yield batch
            for header in self._headers if empty else ():
                header.expect(file)
            if empty and self.needs and not ctx.missing_ok and is_delimited(file):
                raise PlainFailure(f"{file} is empty: it has no header with {show(self.needs[0])}.")
        watch.end()

    def require(self, header: Sequence[str], file: str, ctx: Context) -> None:
        """Each header has the fields of the rules, even if another file has them or no row follows."""
        missing = [
            field
            for field in self.needs
            if field not in header and all(parent not in header for parent, _ in splits(field))
        ]
        if missing and not ctx.missing_ok:
            names = Table({name: [None] for name in header})
            FieldWatch(missing, None, file).see(names, columns_known=True)

    def _judge(self, batch: Batch) -> Rejections:
        """A row counts for every rule that it breaks, and takes its category from the first."""
        violations: Rejections = {}
        for rule, outcome in self._rules.items():
            entry = self._entries[rule]
            if entry.typed:
                from gratum_cli.quality.contracts.views import judged

                broken = judged(rule, batch, entry.typed)
            else:
                broken = rule.judge(batch)
            if self._no_values and rule.masked_reason:
                broken = {index: why._replace(reason=rule.masked_reason) for index, why in broken.items()}
            outcome.rows += len(broken)
            outcome.add(
                Finding(why.reason, batch.numbers[index], batch.origin) for index, why in broken.items()
            )
            if entry.warns or entry.tolerance:
                continue
            for index, (category, reason, exception) in broken.items():
                if earlier := violations.get(index):
                    category, reason = earlier.category, f"{earlier.reason}; {reason}"
                    exception = earlier.exception or exception
                violations[index] = _Violation(category, reason, exception)
        self.faults += len(violations)
        return violations

    def _judge_input(self, fail: Callable[[str], None], ended: bool) -> None:
        for rule, outcome in self._rules.items():
            if findings := rule.judge_input(self.report.rows, ended):
                if self._no_values and rule.masked_reason:
                    findings = [finding._replace(reason=rule.masked_reason) for finding in findings]
                if not (outcome.input_faults or outcome.warns):
                    fail(printable(f"{findings[0]}."))
                outcome.input_faults += len(findings)
                outcome.add(findings)

    def _judge_tolerance(self, rule: Rule, outcome: Outcome, fail: Callable[[str], None]) -> None:
        if not (tolerance := self._entries[rule].tolerance):
            return
        outcome.tolerated = tolerance.allows(outcome.rows, self.report.rows)
        if outcome.tolerated and rule.found:  # a contract's metric, which is no warning within its limit
            outcome.rows, outcome.first = 0, []
        if not (outcome.tolerated or outcome.rows):  # a contract may ask for some
            outcome.input_faults += 1
            outcome.add([Finding(f"none of {counted(self.report.rows)} breaks it, but some must")])
        if not (outcome.tolerated or outcome.warns):
            fail(f"{outcome.headline}.")

    def _count_unreadable(self, faults: Sequence[tuple[int, str | None, Rejection]]) -> None:
        """Take the faults of whatever reads the input."""
        findings = [
            Finding("the row cannot be read" if self._no_values else why.reason, number, origin)
            for number, origin, why in faults
            if not isinstance(why, _Violation)
        ]
        self.faults += len(findings)
        self._unreadable.rows += len(findings)
        self._unreadable.add(findings)
