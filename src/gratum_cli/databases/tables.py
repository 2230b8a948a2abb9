"""How tables, their columns and the rows on their way in are described."""

import csv
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from gratum_cli.errors import UsageError
from gratum_cli.values import show

if TYPE_CHECKING:
    from gratum_cli.databases.adapters import Adapter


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


class Chunk(NamedTuple):
    """Rows that have the same columns, as the driver takes them."""

    columns: dict[str, Sequence[Any]]
    numbers: Sequence[int]

    def part(self, start: int, stop: int) -> "Chunk":
        columns = {name: values[start:stop] for name, values in self.columns.items()}
        return Chunk(columns, self.numbers[start:stop])
