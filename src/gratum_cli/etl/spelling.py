"""SQLite compares timestamps as text, so a bound must be spelt as the column spells them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, time
from itertools import product
from typing import Any

from gratum_cli.databases import Statement
from gratum_cli.databases.database import Database
from gratum_cli.etl.windows import Bound

_SAMPLE = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(?:\.(\d+))?(Z|[+-][\d:]+)?)?")
_COMPARED = re.compile(
    r"""(\w+)["`\]]?\s*(?:[<>]=?|between)\s*:[lu]bound\b|:[lu]bound\s*[<>]=?\s*(?:\S+\.)?["`\[]?(\w+)""", re.I
)


def compared_sample(database: Database, statements: Sequence[Statement]) -> str | None:
    """A value of a column that the SQL compares with a bound. The last comes first: it is what is read."""
    tables = database.run("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')").scalars().all()
    for statement in reversed(statements):
        text = statement.text.lower()
        for found in reversed(list(_COMPARED.finditer(text))):
            # The table that is named last before the comparison is most likely the column's own.
            named = re.findall(r"\w+", text[: found.start()])[::-1]
            for name, table in product(named, tables):
                if name == table.lower() and (sample := _sample(database, table, found[1] or found[2])):
                    return sample
    return None


def _sample(database: Database, table: str, column: str) -> str | None:
    source, name = database.quote(table), database.quote(column)
    if column not in (found.name.lower() for found in database.run(f"PRAGMA table_info({source})").all()):
        return None
    value = database.run(f"SELECT {name} FROM {source} WHERE {name} <> '' LIMIT 1").scalar()
    return value if is_sample(value) else None


def is_sample(value: Any) -> bool:
    return isinstance(value, str) and bool(_SAMPLE.fullmatch(value))


def spelt_like(sample: str, bound: Bound) -> Bound:
    parts = _SAMPLE.fullmatch(sample)
    if not parts or not isinstance(bound, datetime):  # a date sorts just before its day's timestamps
        return bound
    separator, seconds, fraction, zone = parts.groups("")
    if bound.tzinfo:
        bound = bound.astimezone(datetime.fromisoformat(sample).tzinfo or UTC).replace(tzinfo=None)
    if not separator and bound.time() == time():
        return bound.date().isoformat()
    text = bound.isoformat(
        separator or " ", "seconds" if seconds or bound.second or bound.microsecond else "minutes"
    )
    digits = f"{bound.microsecond:06}".rstrip("0").ljust(len(fraction), "0")
    return text + f".{digits}" * bool(digits) + zone
