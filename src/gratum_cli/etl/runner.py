"""Runs a job's phases and windows, and gives a row for each statement."""

from collections.abc import Callable, Generator, Iterator, Mapping
from datetime import UTC, date, datetime
from functools import partial
from time import perf_counter
from typing import Any

from gratum_cli.databases import Statement, TableName
from gratum_cli.databases.address import database_at
from gratum_cli.engine import Batches, Context, Gather, batches_of, drain, redact
from gratum_cli.engine.passing import keeps
from gratum_cli.errors import Failure, Interrupted
from gratum_cli.etl.job import BOUNDS, MaxFor, Pipeline
from gratum_cli.etl.plan import Plan
from gratum_cli.etl.spelling import compared_sample, is_sample, spelt_like
from gratum_cli.etl.windows import Bound, as_timestamp, to_bound, to_step, windows
from gratum_cli.values import Row, to_json_value, to_text

Events = Iterator[Row]


def run_job(plan: Plan, ctx: Context, verbose: bool, dry_run: bool) -> Batches:
    with ctx.outputs.apart():  # its pipelines commit by themselves, without the sinks below it
        try:
            yield from batches_of(Runner(plan, ctx, verbose, dry_run).run(), size=1)
        finally:
            ctx.outputs.discard()


class Runner:
    def __init__(self, plan: Plan, ctx: Context, verbose: bool, dry_run: bool) -> None:
        self.plan, self.database, self.ctx = plan, plan.database, ctx
        self.database.note = ctx.note
        self.verbose, self.dry_run = verbose, dry_run
        self._window: dict[str, Bound] = {}
        self._sample = ""  # a timestamp as the data spells it

    def run(self) -> Events:
        if self.dry_run and not self.database.exists():
            self.database = database_at(":memory:", None, self.database.timeout)
        with self.database.connected(create=True):
            for phase in self.plan.phases:
                try:
                    yield from (
                        self._in_windows() if phase == "etl" and self.plan.range else self._phase(phase)
                    )
                except Failure as failure:
                    cause = f"{failure.command}: {failure}" if failure.command else failure
                    raise type(failure)(f"in {phase}, {cause}{self._how_to_resume()}") from failure
                except Interrupted:
                    self.ctx.say(f"gratum etl: interrupted in {phase}.{self._how_to_resume()}")
                    raise

    def _how_to_resume(self) -> str:
        if not self._window:
            return ""
        low, high = (to_text(to_json_value(bound)) for bound in self._window.values())
        return f"\nThe window {low} to {high} is not done; any before it are. Resume with --start {low}"

    def _in_windows(self) -> Events:
        found = {}
        try:
            for name in self.plan.range:
                found[name] = yield from self._evaluate(name)
        except Failure as failure:
            if not self.dry_run:
                raise
            self.ctx.note(f"the windows are not known until the earlier phases have run: {failure}")
            yield from self._phase("etl")
            return
        if found["stop"] is None:
            self.ctx.note("stop is null, so there is nothing to do")
            return
        if found["step"] is None:
            raise Failure("the query for step gave null.")
        start, stop = self._bound("start", found), self._bound("stop", found)
        if isinstance(stop, datetime) and found["start"] is None and self._counts_seconds():
            start = as_timestamp(start)
        self._choose_sample(start, found)
        window = None
        for window in windows(
            start, to_step(found["step"]) if "step" in self.plan.queries else found["step"], stop
        ):
            self._window = dict(zip(BOUNDS, window))
            yield from self._phase("etl")
            self._window = {}
        if window is None:
            self.ctx.note(f"start ({start}) is past stop ({stop}), so there is nothing to do")

    def _evaluate(self, name: str) -> Generator[Row, None, Any]:
        """None where a start's max_for finds nothing."""
        limit, statement = self.plan.range[name], self.plan.queries.get(name)
        if statement is None:
            return limit
        rows: list[Any] = []

        def fetch() -> int:
            rows.extend(self.database.execute(statement, self.plan.scope.values).all())
            if len(rows) > 1 or (rows and len(rows[0]) > 1):
                raise Failure(f"the query for {name} must give one value.")
            return len(rows)

        if not (
            self.dry_run
            and isinstance(limit, MaxFor)
            and not self.database.has_table(TableName.parse(limit.table))
        ):
            yield from self._logged(name, statement.text, fetch)
        self.database.connection.rollback()
        value = rows[0][0] if rows else None
        return limit.floor if value is None and isinstance(limit, MaxFor) and name != "start" else value

    def _bound(self, name: str, found: Mapping[str, Any]) -> Bound:
        if found[name] is not None:
            return to_bound(found[name], name)
        if isinstance(limit := self.plan.range[name], MaxFor):
            return limit.floor
        raise Failure(f"the query for {name} gave null. Use max_for, or coalesce it with a first value.")

    def _counts_seconds(self) -> bool:
        """Whether later runs start from a timestamp, so that a bare step must be seconds in this one too."""
        limit = self.plan.range["start"]
        return bool(isinstance(limit.floor, date) and limit.column.lower().endswith("_at"))

    def _choose_sample(self, start: Bound, found: Mapping[str, Any]) -> None:
        if self.database.url.get_backend_name() == "sqlite" and isinstance(start, date):
            work = self.plan.phases["etl"]
            compared = None if isinstance(work, Pipeline) else compared_sample(self.database, work)
            self._sample = next(filter(is_sample, (compared, found["stop"], found["start"])), None) or ""

    def _phase(self, phase: str) -> Events:
        work = self.plan.phases[phase]
        if self.dry_run:
            for text in [work.text] if isinstance(work, Pipeline) else [statement.text for statement in work]:
                yield self._event("query_planned", phase, text)
        elif isinstance(work, Pipeline):
            yield from self._logged(phase, work.text, partial(self._pipeline, work))
        elif not self._window and any(statement.refuses_transaction for statement in work):
            with self.database.autocommitting():
                yield from self._statements(phase, work)
        elif work:
            with self.database.explaining():
                self.database.begin()
                yield from self._statements(phase, work)

    def _statements(self, phase: str, statements: list[Statement]) -> Events:
        for statement in statements:
            last = statement is statements[-1]
            yield from self._logged(phase, statement.text, partial(self._execute, statement, commit=last))

    def _execute(self, statement: Statement, commit: bool) -> int | None:
        result = self.database.execute(statement, {**self.plan.scope.values, **self._spelt_bounds()})
        rows = sum(1 for _ in result) if result.returns_rows else result.rowcount
        if commit:
            self.database.commit()
        return rows if rows >= 0 else None

    def _pipeline(self, pipeline: Pipeline) -> int:
        self.database.connection.rollback()  # hold no lock that it may need
        *above, sink = self.plan.steps(pipeline, to_json_value(self._spelt_bounds()))
        rows = 0

        def counting(batches: Batches, _: Context) -> Batches:
            nonlocal rows
            for batch in batches:
                rows += len(batch)
                yield batch

        drain(self.ctx.run([*above, *[Gather(counting, types=keeps)] * bool(above), sink]))
        if not self.ctx.outputs.commit():
            raise Failure(" ".join(self.ctx.verdict().complaints))
        return rows

    def _spelt_bounds(self) -> dict[str, Bound]:
        return {name: spelt_like(self._sample, bound) for name, bound in self._window.items()}

    def _logged(self, phase: str, text: str, work: Callable[[], int | None]) -> Events:
        if self.verbose:
            yield self._event("query_start", phase, text)
        began = perf_counter()
        try:
            with self.database.explaining():
                rows = work()
        except Failure as failure:
            seconds = round(perf_counter() - began, 6)
            yield self._event("query_failed", phase, text, None, seconds) | {"error": redact(str(failure))}
            raise
        yield self._event("query_complete", phase, text, rows, round(perf_counter() - began, 6))

    def _event(
        self, event: str, phase: str, text: str, rows: int | None = None, seconds: float | None = None
    ) -> Row:
        return {
            "event": event,
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "description": self.plan.description,
            "phase": phase,
            "sql": redact(text),
            **{name: to_json_value(self._window.get(name)) for name in BOUNDS},
            "rows": rows,
            "seconds": seconds,
        }
