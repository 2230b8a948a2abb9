"""A job file, checked."""

import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from gratum_cli.errors import UsageError
from gratum_cli.etl.windows import Bound, to_bound, to_step
from gratum_cli.values import nearest, parse_fields

PHASES = ("ensure_destination", "before_etl", "etl", "after_etl")
RANGE = ("start", "step", "stop")
BOUNDS = ("lbound", "ubound")
_SETTINGS = ("description", "connection", "password_env")


class Pipeline(NamedTuple):
    text: str


class Query(NamedTuple):
    sql: str


class MaxFor(NamedTuple):
    table: str
    column: str
    floor: Bound
    where: str | None


@dataclass
class Job:
    description: str | None
    connection: str | None
    password_env: str | None
    phases: dict[str, list[str] | Pipeline]
    range: dict[str, Any]  # start, step and stop, each a constant, a Query or a MaxFor; or empty

    def move_start(self, bound: str, file: str) -> None:
        if not self.range:
            raise UsageError(f"{file} has no start, step and stop, so --start has nothing to move.")
        self.range["start"] = to_bound(bound, "--start")


def parse_job(text: str) -> Job:
    try:
        document = tomllib.loads(text, parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"it is not TOML: {error}.") from error
    check_names(document, (*_SETTINGS, *PHASES, *RANGE), "key")
    given = [name for name in RANGE if name in document]
    if given and (missing := [name for name in RANGE if name not in given]):
        raise UsageError(f"start, step and stop come together or not at all. Add {' and '.join(missing)}.")
    description, connection, password_env = (_text(document, name, required=False) for name in _SETTINGS)
    phases = {name: _phase(name, document[name]) for name in PHASES if name in document}
    return Job(
        description, connection, password_env, phases, {name: _limit(name, document[name]) for name in given}
    )


def chosen_phases(only: Iterable[str], skipped: Iterable[str]) -> set[str]:
    wanted, unwanted = ([name for text in texts for name in parse_fields(text)] for texts in (only, skipped))
    check_names(wanted + unwanted, PHASES, "phase")
    return set(wanted or PHASES) - set(unwanted)


def check_names(names: Collection[str], known: Collection[str], what: str) -> None:
    for name in names:
        if name not in known:
            near = nearest(name, known)
            hint = f"Did you mean {near}?" if near else f"There are {', '.join(known)}."
            raise UsageError(f'there is no {what} "{name}". {hint}')


def _text(table: dict[str, Any], name: str, required: bool = True) -> Any:
    value = table.get(name)
    if not isinstance(value, str) and (required or value is not None):
        raise UsageError(f"{name} must be given, as text in quotes.")
    return value


def _phase(name: str, value: Any) -> list[str] | Pipeline:
    if isinstance(value, dict):
        check_names(value, ["pipeline"], f"key in {name} called")
        return Pipeline(_text(value, "pipeline"))
    statements = value if isinstance(value, list) else [value]
    if not all(isinstance(statement, str) for statement in statements):
        raise UsageError(f'{name} must be a statement, a list of them, or {{ pipeline = "..." }}.')
    return statements


def _limit(name: str, value: Any) -> Any:
    if not isinstance(value, dict):
        if isinstance(value, str) and value.lstrip().lower().startswith("select"):
            raise UsageError(f'a query is written {name} = {{ sql = "..." }}.')
        return to_step(value) if name == "step" else to_bound(value, name)
    check_names(value, ["sql", "max_for"], f"key in {name} called")
    if len(value) != 1:
        raise UsageError(f"{name} takes either sql or max_for.")
    return Query(_text(value, "sql")) if "sql" in value else _max_for(value["max_for"])


def _max_for(value: Any) -> MaxFor:
    if not isinstance(value, dict):
        raise UsageError('max_for is written { table = "...", column = "..." }.')
    check_names(value, MaxFor._fields, "key in max_for called")
    column = _text(value, "column")
    floor = to_bound(value["floor"], "floor") if "floor" in value else _usual_floor(column)
    return MaxFor(_text(value, "table"), column, floor, _text(value, "where", required=False))


def _usual_floor(column: str) -> Bound:
    if column.lower().endswith(("_at", "_date")):
        return date(1970, 1, 1)
    if column.lower() == "id" or column.lower().endswith("_id"):
        return 0
    raise UsageError(f"max_for needs a floor for the column {column}: the value to use while it has none.")
