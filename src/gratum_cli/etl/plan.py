"""What one run of a job is to do, checked before anything is done."""

from collections.abc import Collection, Mapping
from typing import Any

from gratum_cli.databases import Statement, TableName
from gratum_cli.databases.database import Database
from gratum_cli.engine import Scope, Step
from gratum_cli.errors import UsageError
from gratum_cli.etl.job import BOUNDS, Job, MaxFor, Pipeline, Query


class Plan:
    def __init__(self, job: Job, phases: Collection[str], database: Database, scope: Scope) -> None:
        self.description, self.database, self.scope = job.description, database, scope
        self.range = job.range if "etl" in phases and "etl" in job.phases else {}
        self.queries = {
            name: self._statement(name, self._sql(limit))
            for name, limit in self.range.items()
            if isinstance(limit, Query | MaxFor)
        }
        self.phases: dict[str, list[Statement] | Pipeline] = {}
        for name, work in job.phases.items():
            if name not in phases:
                continue
            bounds = BOUNDS if name == "etl" and self.range else ()
            if isinstance(work, Pipeline):
                self.steps(work, dict.fromkeys(bounds, 1))
                self.phases[name] = work
            else:
                self.phases[name] = [self._statement(name, sql, bounds) for sql in work]

    def steps(self, pipeline: Pipeline, bounds: Mapping[str, Any]) -> list[Step]:
        return self.scope.with_variables(bounds).pipeline(pipeline.text, source=True, sink=True)

    def _sql(self, limit: Query | MaxFor) -> str:
        if isinstance(limit, Query):
            return limit.sql
        # SQLite takes a quoted name that it does not know for text, but not one that has its table before it.
        column, table = self.database.quote(limit.column), self.database.quote(TableName.parse(limit.table))
        return f"SELECT max({table}.{column}) FROM {table}" + f" WHERE {limit.where}" * bool(limit.where)

    def _statement(self, place: str, sql: str, bounds: Collection[str] = ()) -> Statement:
        try:
            statement = Statement(sql, self.database.syntax)
            statement.check_unquoted({*BOUNDS, *self.scope.values})
            for name in statement.names:
                if name in bounds or name in self.scope.values:
                    continue
                if name in BOUNDS:
                    raise UsageError(
                        f":{name} exists only in the etl phase of a job with start, step and stop."
                    )
                raise UsageError(f":{name} has no value. Give --var {name}=VALUE.")
        except UsageError as error:
            raise UsageError(f"in {place}, {error}") from error
        return statement
