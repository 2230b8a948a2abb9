"""The column types in which MySQL and MariaDB change a value even in strict mode."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from gratum_cli.databases import adapters
from gratum_cli.engine import Column
from gratum_cli.values import Number, decode, to_text
from gratum_cli.values.digits import count_digits, fits_double

MAX_DIGITS, MAX_PLACES = 65, 30
_may_have_long_number = re.compile(r"[\d.]{16}|\d[eE][-+]?\d").search


@dataclass
class Enum(adapters.Adapter):
    """The server would take digits for a position in the list, and "A" for "a"."""

    members: Collection[str]

    def __post_init__(self) -> None:
        self.keeps_empty_text = "" in self.members

    def one(self, value: Any) -> str:
        if (text := to_text(value)) not in self.members:
            raise adapters.UnstorableValue("does not list")
        return text


class Set(Enum):
    def __post_init__(self) -> None:
        self.keeps_empty_text = True

    def one(self, value: Any) -> str:
        text = to_text(value)
        for member in text.split(",") if text else ():
            super().one(member)
        return text


class Char(adapters.Text):
    def all_at_once(self, column: Column) -> list[Any] | None:
        return None if b' "' in column.json else super().all_at_once(column)

    def one(self, value: Any) -> str:
        if (text := super().one(value)).endswith(" "):
            raise adapters.UnstorableValue(
                "would keep without its last space. Trim it, or make the column VARCHAR"
            )
        return text


@dataclass
class FixedBinary(adapters.Binary):
    length: int

    def one(self, value: Any) -> bytes:
        if len(data := super().one(value)) < self.length:
            raise adapters.UnstorableValue("would pad with zeros")
        return data


class Year(adapters.Adapter):
    def one(self, value: Any) -> int:
        if 0 < (year := adapters.Whole(self.declared).one(value)) < 100:
            raise adapters.UnstorableValue("would give a century")
        return year


@dataclass
class RoundedDouble(adapters.Double):
    """FLOAT(M, D) and DOUBLE(M, D)."""

    places: int = 0

    def all_at_once(self, column: Column) -> None:
        return None

    def one(self, value: Any) -> float | str:
        adapters.Exact(self.declared, self.places).one(value)
        return super().one(value)


@dataclass(frozen=True)
class Sql:
    """A value that goes into a statement as it stands."""

    text: str


class Json(adapters.Json):
    """MySQL rounds long numbers as it parses JSON, but not as it builds it. MariaDB's JSON is text."""

    def one(self, value: Any) -> Any:
        document = super().one(value)
        return (
            Sql(f"CAST({_built(decode(document))} AS JSON)") if _may_have_long_number(document) else document
        )


def _built(value: Any) -> str:
    if type(value) is dict:
        return f"JSON_OBJECT({','.join(f'{_built(name)},{_built(item)}' for name, item in value.items())})"
    if type(value) is list:
        return f"JSON_ARRAY({','.join(map(_built, value))})"
    if type(value) is str:
        return f"_utf8mb4 X'{value.encode().hex()}'"  # which needs no escapes in any sql_mode
    if value is None or type(value) is bool:
        return to_text(value) or "NULL"
    text = to_text(value)
    if type(value) is Number and fits_double(text):
        return f"{float(text):.17e}"
    whole_digits, places = count_digits(text)
    if places > MAX_PLACES or whole_digits + places > MAX_DIGITS:
        raise adapters.UnstorableValue("would round. Make the column LONGTEXT")
    return format(Decimal(text), "f")
