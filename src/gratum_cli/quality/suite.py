"""The check of many data sets: each by itself, and large files on all cores."""

import glob
import math
import os
import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from gratum_cli.engine import Allowance, Batch, Batches, Context, Scan, Sink, Source, Step, Table, drain
from gratum_cli.errors import Failure
from gratum_cli.locations import expand
from gratum_cli.quality.building import Builder
from gratum_cli.quality.inspection import Inspection
from gratum_cli.quality.plan import Data, Dataset
from gratum_cli.quality.report import Report, printable
from gratum_cli.quality.reporting import Reporting, say

WORKERS_FROM_BYTES = 16 * 2**20  # below that, starting them costs more than they save


@dataclass
class Suite:
    datasets: Sequence[Dataset]
    builder: Builder
    reporting: Reporting
    allowance: Allowance | None = None  # for each data set

    def step(self) -> Step:
        for dataset in self.datasets:  # a wrong rule shows before any data is read
            self.builder.build(dataset)
        return Sink(self._run, takes_rows=False)

    def _run(self, batches: Batches, ctx: Context) -> None:
        self.allowance = ctx.verdict().allowance
        # If the suite itself breaks, the reports must not show a pass.
        reports = [Report(each.name, each.name, [], error="it was not checked.") for each in self.datasets]
        with self.reporting.written(reports, ctx):
            for source in self.builder.keys.sources:
                self._read_keys(source, ctx)
            for step, indexes in self._shares():
                for batch in ctx.run([step], [Table({"dataset": indexes})]):
                    for index, text in zip(batch.column("dataset").values, batch.column("report").values):
                        reports[index] = report = pickle.loads(bytes.fromhex(text))
                        ctx.count_read(report.rows + report.outcomes[0].rows)
            shown = [report for report in reports if report.verdict == "fail" or not ctx.quiet]
            say([line for report in shown for line in _lines(report)], shown, ctx)
        if failed := sum(report.verdict == "fail" for report in reports):
            ctx.fail(f"{failed:,} of {len(reports):,} data set{'s' * (len(reports) != 1)} failed.")
        else:
            self.builder.baseline.update(reports, ctx)

    def _read_keys(self, source: Data, ctx: Context) -> None:
        keys, inspection = self.builder.keys, Inspection({}, "", "", self.reporting.no_values)
        _inspect(inspection, partial(keys.read, source, self.builder.scope), ctx)
        if problems := [*filter(None, [inspection.report.error]), *inspection.report.outcomes[0].examples]:
            keys.errors[source] = problems[0]

    def _shares(self) -> list[tuple[Step, list[int]]]:
        """The data sets for workers, the largest first, and those for this process."""
        sizes = {index: _size(dataset.data) for index, dataset in enumerate(self.datasets)}
        local = sorted(filter(sizes.__getitem__, sizes), key=sizes.__getitem__, reverse=True)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        beside_largest = sum(sizes[index] for index in local[1:])
        jobs = min(cores, len(local), 1 + 2 * beside_largest // WORKERS_FROM_BYTES)
        if jobs < 2:
            return [(Scan(self._check), list(sizes))]
        others = [index for index, size in sizes.items() if not size]
        return [(self._spread(jobs), local), *[(Scan(self._check), others)] * bool(others)]

    def _spread(self, jobs: int) -> Step:
        from gratum_cli.engine.workers.spread import Spread

        step = Spread(Scan(self._check), jobs, None, by_row=True, waits=False)
        step.settings.command, step.settings.recipe = "check", partial(self._spread, jobs)
        return step

    def _check(self, batch: Batch, ctx: Context) -> Batch:
        """Add its report to the row of each data set, since rows are what workers give back."""
        reports = (self._report(self.datasets[index], ctx) for index in batch.column("dataset").values)
        return batch.set({"report": [pickle.dumps(report).hex() for report in reports]})

    def _report(self, dataset: Dataset, ctx: Context) -> Report:
        data, rules = self.builder.build(dataset)
        inspection = Inspection(rules, dataset.name, dataset.name, self.reporting.no_values)

        def check(ctx: Context) -> None:
            files = replace(data, paths=tuple(expand(data.paths, ctx))) if data.paths else data
            drain(
                inspection.valid(inspection.read(files.readers(self.builder.scope), ctx), ctx, lambda _: None)
            )

        _inspect(inspection, check, ctx)
        report = inspection.report
        rows = report.rows + report.outcomes[0].rows
        report.rows_allowed = bool(self.allowance and self.allowance.allows(inspection.faults, rows))
        return report


def _inspect(inspection: Inspection, work: Callable[[Context], None], ctx: Context) -> None:
    """Do the work in a step of its own, whose faults and errors go only into its report."""

    def run(ctx: Context) -> Batches:
        with inspection.auditing(ctx):
            work(ctx)
        inspection.report.error = next(iter(ctx.verdict().complaints), None)
        yield from ()

    step = Source(run)
    step.settings.allowance = Allowance(math.inf)
    try:
        drain(ctx.run([step]))
    except Failure:
        if not inspection.report.error:
            raise


def _size(data: Data) -> int:
    """Of files on this machine, which any worker can read. Else 0."""
    with suppress(OSError):
        files = [file for path in data.paths for file in glob.glob(path, recursive=True) or [path]]
        return sum(map(os.path.getsize, files))
    return 0


def _lines(report: Report) -> list[str]:
    about = printable(f"{report.subject}: {report.error or report.extent}")
    return [f"{report.verdict.upper()}  {about}", *(f"      {line}" for line in report.lines())]
