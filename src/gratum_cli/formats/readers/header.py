"""Where a table starts among rows of cells, and what its fields are called. Cells are text or typed values."""

from collections.abc import Sequence
from typing import Any

from gratum_cli.engine.values import to_text

MAX_TITLES = 20
ROWS_TO_SEE = MAX_TITLES + 20  # how many of the first rows `find_header` wants


def find_header(rows: Sequence[Sequence[Any]]) -> int:
    """The index of the header among a table's first rows, blank ones included."""
    return next((index for index, row in enumerate(rows) if not is_empty(row)), 0)


def is_empty(row: Sequence[Any]) -> bool:
    return not any(to_text(cell).strip() for cell in row)


def field_names(header: Sequence[Any]) -> list[str]:
    """Trimmed and distinct: a blank name becomes `colN`, and a repeat the first free `name_2`."""
    given = [to_text(cell).strip() for cell in header]
    taken, names = set(given), {}
    for position, name in enumerate(given, 1):
        if not name or name in names:
            stem = name = name or f"col{position}"
            suffix = 1
            while name in taken:
                suffix += 1
                name = f"{stem}_{suffix}"
            taken.add(name)
        names[name] = None
    return list(names)
