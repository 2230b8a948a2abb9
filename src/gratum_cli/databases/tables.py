"""How tables, their columns and the rows on their way in are described."""

import csv
from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

from gratum_cli.errors import UsageError
from gratum_cli.values import show
from gratum_cli.values.data_types import DataType

if TYPE_CHECKING:
    from gratum_cli.databases.adapters import Adapter

# The comment on a column that later loads may widen unasked.
OPEN = "gratum load chose this type from the values, and may widen it"


class TableName(NamedTuple):
    name: str
    schema: str | None = None

    @classmethod
    def parse(cls, text: str) -> "TableName":
        parts = next(csv.reader([text.replace("\n", " ")], delimiter="."), [])
        if len(parts) not in (1, 2) or "" in parts:
            raise UsageError(
                f"{show(text)} is not TABLE or SCHEMA.TABLE. A name with a dot takes double quotes."
            )
        return cls(*reversed(parts))

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name


class TableColumn(NamedTuple):
    name: str
    adapter: "Adapter"
    has_default: bool = False
    generated: bool = False  # the database computes it from other columns
    fixed: bool = False  # it can be inserted, but not updated
    type: DataType | None = None  # if it is one that can be widened
    is_open: bool = False  # it has the comment OPEN


class NewColumn(NamedTuple):
    spelt: str  # its type
    is_open: bool = False


class Chunk(NamedTuple):
    """Rows that have the same columns, as the driver takes them."""

    columns: dict[str, Sequence[Any]]
    numbers: Sequence[int]

    def part(self, rows: slice) -> "Chunk":
        return Chunk({name: values[rows] for name, values in self.columns.items()}, self.numbers[rows])

    def keep(self, flags: bytes) -> "Chunk":
        columns = {name: list(compress(values, flags)) for name, values in self.columns.items()}
        return Chunk(dict(columns), list(compress(self.numbers, flags)))
