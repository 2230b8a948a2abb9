"""Where a table starts among rows of cells, and what its fields are called. Cells may be typed."""

import re
from collections.abc import Sequence
from typing import Any

from gratum_cli.engine.fields import free_name
from gratum_cli.engine.values import to_text

MAX_TITLES = 20
ROWS_TO_SEE = 60  # how many of the first rows `find_header` wants

Cells = Sequence[Any]
_looks_numeric = re.compile(r"\s*[-+]?[0-9]+(?:[.,][0-9]+)*(?:[eE][-+]?[0-9]+)?\s*").fullmatch


def find_header(rows: Sequence[Cells]) -> int:
    """The index of the header among a table's first rows, blank ones included.

    Titles above it fill one cell, or are set off by a blank row. In doubt it is the first row with text.
    """
    filled = [index for index, row in enumerate(rows) if not is_empty(row)]
    header = filled[0] if filled else 0
    widest, set_off = 0, True  # of the rows above
    for titles, index in enumerate(filled[: MAX_TITLES + 1]):
        set_off = set_off or is_empty(rows[index - 1])
        width = _count_filled(rows[index])
        if titles and set_off and width > widest:
            under = [rows[below] for below in filled[titles + 1 :]]
            if _heads(rows[index], under, widest) and not _in_doubt(
                rows[filled[0] : index], rows[index], under
            ):
                header = index
        widest, set_off = max(widest, width), set_off and width == 1
    return header


def _heads(row: Cells, under: Sequence[Cells], title_width: int) -> bool:
    wide = sum(len(below) > title_width for below in under)
    return 2 * wide > len(under) and not any(map(is_number, row))


def _in_doubt(titles: Sequence[Cells], row: Cells, under: Sequence[Cells]) -> bool:
    """Whether these may as well be a header and rows of text."""
    if any(map(is_empty, titles)):
        return False
    if len(titles) == 1 and len(titles[0]) == len(row) == 2 and _is_blank(titles[0][0]):
        return True  # a column of labels often has no name
    if any(len(title) > 1 for title in titles):  # one padded column, with a remark beside a few of its values
        return 4 * sum(_count_filled(below) > 1 for below in under) < len(under)
    # One column, whose text has commas.
    is_prose = any(to_text(cell).startswith(" ") for cell in row)
    is_name = len(titles) == 1 and to_text(titles[0][0]).islower() and " " not in to_text(titles[0][0])
    is_uneven = 4 * sum(len(below) != len(row) for below in under) > len(under)
    has_numbers = any(any(map(is_number, below)) for below in under)
    return not has_numbers and (is_prose or is_name or is_uneven)


def is_number(cell: Any) -> bool:
    return bool(_looks_numeric(to_text(cell)))


def is_empty(row: Cells) -> bool:
    return all(map(_is_blank, row))


def _count_filled(row: Cells) -> int:
    return len(row) - sum(map(_is_blank, row))


def _is_blank(cell: Any) -> bool:
    return not to_text(cell).strip()


def field_names(header: Cells) -> list[str]:
    """Trimmed and distinct: a blank name becomes `colN`, and a repeat the first free `name_2`."""
    given = [to_text(cell).strip().removeprefix("\ufeff") for cell in header]
    taken = set(given)
    names: dict[str, None] = {}
    for position, name in enumerate(given, 1):
        if not name or name in names:
            name = free_name(name or f"col{position}", taken)
            taken.add(name)
        names[name] = None
    return list(names)
