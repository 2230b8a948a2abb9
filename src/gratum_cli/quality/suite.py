"""The check of many data sets: each by itself, and large files on all cores."""

import glob
import math
import os
import pickle
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from gratum_cli.engine import Allowance, Batch, Batches, Context, Scan, Sink, Source, Step, Table, drain
from gratum_cli.errors import Failure
from gratum_cli.locations import expand
from gratum_cli.quality.building import Builder
from gratum_cli.quality.inspection import Inspection
from gratum_cli.quality.masking import PlainFailure, masked
from gratum_cli.quality.plan import Data, Dataset
from gratum_cli.quality.references import Keys, References
from gratum_cli.quality.report import Report, printable
from gratum_cli.quality.reporting import Reporting, say
from gratum_cli.values import counted

WORKERS_FROM_BYTES = 16 * 2**20  # below that, starting them costs more than they save


@dataclass
class Suite:
    datasets: Sequence[Dataset]
    left_out: Sequence[Dataset]  # not to be checked, but they tell how their keys are read
    builder: Builder
    reporting: Reporting
    allowance: Allowance | None = None  # for each data set
    _data: list[Data] = field(default_factory=list)  # of each data set, with the options of its rules
    _sources: list[list[Data]] = field(default_factory=list)  # that each refers to

    def step(self) -> Step:
        for dataset in self.datasets:  # a wrong rule shows before any data is read
            data, rules = self.builder.build(dataset)
            self._data.append(data)
            self._sources.append([rule.source for rule in rules if isinstance(rule, References)])
        unkeyed = replace(self.builder, keys=Keys())
        self._data += (unkeyed.build(dataset)[0] for dataset in self.left_out)
        return Sink(self._run, takes_rows=False)

    def _run(self, batches: Batches, ctx: Context) -> None:
        self.allowance = ctx.verdict().allowance
        # If the suite itself breaks, the reports must not show a pass.
        reports = [Report(each.name, each.name, [], error="it was not checked.") for each in self.datasets]
        with self.reporting.written(reports, ctx):
            checked = self._read_all_keys(ctx)
            for index, report in checked.items():
                reports[index] = report
            for step, indexes in self._shares(checked):
                for batch in ctx.run([step], [Table({"dataset": indexes})]):
                    for index, text in zip(batch.column("dataset").values, batch.column("report").values):
                        reports[index] = pickle.loads(bytes.fromhex(text))
            ctx.count_read(sum(report.rows_read for report in reports))
            shown = [report for report in reports if report.verdict == "fail" or not ctx.quiet]
            say([line for report in shown for line in _lines(report)], shown, ctx)
        if failed := sum(report.verdict == "fail" for report in reports):
            ctx.fail(f"{failed:,} of {counted(len(reports), 'data set')} failed.")
        else:
            self.builder.baseline.update(reports, ctx)

    def _read_all_keys(self, ctx: Context) -> dict[int, Report]:
        """A data set that others refer to is checked in the same pass, once its own keys are at hand."""
        unread = {
            source: next((index for index, data in enumerate(self._data) if data.covers(source)), None)
            for source in self.builder.keys.sources
        }
        checked: dict[int, Report] = {}
        while unread:
            ready = (index for index, own in enumerate(self._sources) if unread.keys().isdisjoint(own))
            index = next((index for index in ready if index in unread.values()), None)
            if index is None:  # as where data sets refer to each other, or to themselves
                source = min(unread, key=lambda source: unread[source] is not None)
                own = unread.pop(source)
                self._read_keys(source, source if own is None else self._data[own], ctx)
            else:
                sources = [source for source, own in unread.items() if own == index]
                checked[index] = self._check_with_keys(index, sources, ctx)
                unread = {source: own for source, own in unread.items() if own != index}
        return checked

    def _check_with_keys(self, index: int, sources: list[Data], ctx: Context) -> Report:
        keys = self.builder.keys
        unseen = {name for source in sources for name in keys.fields(source)}

        def take_keys(batch: Batch) -> Batch:
            unseen.difference_update([name for name in unseen if batch.has(name)])
            for source in sources:
                keys.add(source, batch)
            return batch

        report = self._report(self.datasets[index], ctx, take_keys)
        for source in sources:
            if report.error or unseen:  # only reading them alone shows whether the keys are at fault
                self._read_keys(source, self._data[index], ctx)
            elif report.unreadable.rows:
                keys.errors[source] = report.unreadable.examples[0]
        return report

    def _read_keys(self, source: Data, data: Data, ctx: Context) -> None:
        keys, inspection = self.builder.keys, Inspection({}, "", "", self.reporting.no_values)
        self._inspect(inspection, lambda ctx: keys.read(source, self._readers(data, ctx), ctx), ctx)
        if problems := [*filter(None, [inspection.report.error]), *inspection.report.unreadable.examples]:
            keys.errors[source] = problems[0]

    def _readers(self, data: Data, ctx: Context) -> dict[str, list[Step]]:
        try:
            files = replace(data, paths=tuple(expand(data.paths, ctx))) if data.paths else data
        except Failure as error:
            raise PlainFailure(str(error)) from error
        return files.readers(self.builder.scope)

    def _shares(self, checked: Container[int]) -> list[tuple[Step, list[int]]]:
        """The data sets for workers, the largest first, and those for this process."""
        sizes = {index: _size(each.data) for index, each in enumerate(self.datasets) if index not in checked}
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

    def _report(
        self, dataset: Dataset, ctx: Context, see: Callable[[Batch], Batch] = lambda batch: batch
    ) -> Report:
        data, rules = self.builder.build(dataset)
        inspection = Inspection(rules, dataset.name, dataset.name, self.reporting.no_values)

        def check(ctx: Context) -> None:
            batches = map(see, inspection.read(self._readers(data, ctx), ctx))
            drain(inspection.valid(batches, ctx, lambda _: None))

        self._inspect(inspection, check, ctx)
        report = inspection.report
        report.rows_allowed = bool(
            self.allowance and self.allowance.allows(inspection.faults, report.rows_read)
        )
        return report

    def _inspect(self, inspection: Inspection, work: Callable[[Context], None], ctx: Context) -> None:
        """Do the work in a step of its own, whose faults and errors go only into its report."""

        def run(ctx: Context) -> Batches:
            with inspection.auditing(ctx):
                work(ctx)
            if complaints := ctx.verdict().complaints:
                failure = Failure(complaints[0])
                inspection.report.error = str(masked(failure) if self.reporting.no_values else failure)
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
