"""What the commands that fill blanks share."""

from collections.abc import Iterable
from typing import Any

from gratum_cli.engine import Column


def with_defaults(column: Column, defaults: Iterable[Any]) -> Column:
    """Each blank takes the cell that `defaults` has for its row."""
    return Column(
        [
            default if value is None or value == "" else cell
            for value, cell, default in zip(column.values, column.cells, defaults)
        ]
    )
