"""The result of a statement, as batches."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from operator import itemgetter
from typing import Any

import msgspec

from gratum_cli.databases.database import Database
from gratum_cli.databases.session import Answer
from gratum_cli.databases.statement import Statement
from gratum_cli.engine import BATCH_ROWS, Context, Table
from gratum_cli.values import Number, counted, free_name, to_json_value
from gratum_cli.values.data_types import TEXT, DataType

BATCH_BYTES = 4 * 2**20
_PLAIN = frozenset({str, int, bool, type(None)})


def query(
    database: Database, statement: Statement, parameters: Mapping[str, Any], ctx: Context
) -> Iterator[Table]:
    """A statement that writes is committed at once."""

    def write() -> tuple[list[Table], int]:
        result = database.execute(statement, parameters)
        return list(_batches(database.answer(result), ctx)) if result.returns_rows else [], result.rowcount

    with database.connected():
        if statement.only_reads:
            answer = database.stream(statement, parameters)
            try:
                yield from _batches(answer, ctx)
            finally:
                database.release(answer.result)
            database.commit()
            return
        batches, changed = database.committed(write)
    if not batches and changed > 0:
        ctx.note(f"changed {counted(changed)}")
    yield from batches


def _batches(answer: Answer, ctx: Context) -> Iterator[Table]:
    names = _distinct(answer.names)
    ctx.reading.add_types({names[at]: found for at, found in answer.types.items() if found})
    untyped: dict[int, set[type]] = {at: set() for at in range(len(names)) if not answer.types.get(at)}
    done, size = 0, 1  # small at first: the first row comes at once, and tells how large rows are
    while rows := answer.result.fetchmany(size):
        columns = [_cells(values, answer.readers.get(at)) for at, values in enumerate(zip(*rows))]
        for at, kinds in untyped.items():  # bytes would pass for text
            kinds |= set(map(type, map(itemgetter(at), rows))) - {type(None)}
            if bytes in kinds:
                ctx.reading.add_types({names[at]: DataType("bytes") if len(kinds) == 1 else TEXT})
        yield Table(dict(zip(names, columns)), range(done + 1, done + len(rows) + 1))
        done += len(rows)
        row_bytes = sum(len(value) if isinstance(value, str | bytes) else 16 for value in rows[-1])
        size = max(1, min(size * 8, BATCH_ROWS, BATCH_BYTES // (row_bytes + 1)))
    if not done:
        yield Table({name: [] for name in names})


def _distinct(names: list[str]) -> list[str]:
    distinct: list[str] = []
    for name in names:
        distinct.append(free_name(name, {*names, *distinct}) if name in distinct else name)
    return distinct


def _cells(values: Sequence[Any], read: Callable[[Any], Any] | None) -> list[Any]:
    if read:
        return [None if value is None else read(value) for value in values]
    kinds = set(map(type, values))
    if kinds <= _PLAIN or (kinds - _PLAIN == {float} and _all_finite(values)):
        return list(values)
    if kinds <= {Decimal, type(None)}:
        json = ",".join(map(str, values)).replace("None", "null").encode()
        if not json.translate(None, b"0123456789-.,nul"):  # no exponent, NaN or Infinity
            return list(map(msgspec.Raw, json.split(b",")))
    return list(map(_cell, values))


def _all_finite(values: Sequence[Any]) -> bool:
    try:
        return math.isfinite(sum(filter(None, values)))
    except TypeError:  # SQLite mixes text with numbers
        return False


def _cell(value: Any) -> Any:
    kind = type(value)
    if kind in _PLAIN or kind is Number:
        return value
    if kind is Decimal:
        return msgspec.Raw(format(value, "f")) if value.is_finite() else str(value)
    if kind is float:
        return value if math.isfinite(value) else str(Decimal(value))  # JSON has no NaN: it becomes text
    return list(map(_cell, value)) if kind is list else to_json_value(value)
