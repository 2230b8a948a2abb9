"""Numbers that are labels: as numbers, the versions 1.1 and 1.10 would be the same."""

import re
from collections.abc import Sequence

from gratum_cli.formats.csv.cells import Cells

_is_fraction = re.compile(r"[^eE]*[.,]0*[1-9][0-9]*").fullmatch


def two_spellings(column: Sequence[Cells], mark: str) -> tuple[str, str] | None:
    """Two cells of a numeric column that are the same fraction. `mark` is the decimal one."""
    if all(cells.in_arrow for cells in column):
        from gratum_cli.formats.csv.arrow.cells import differ_in_zeros

        if not differ_in_zeros(column, mark):
            return None
    texts = set[str]().union(*(filter(None, cells.cells) for cells in column))
    seen: dict[str, str] = {}
    for text in sorted(text for text in texts if text[-1] == "0" and mark in text):
        shortest = text.rstrip("0")
        other = shortest if shortest in texts else seen.setdefault(shortest, text)
        if other != text and _is_fraction(text):
            return other, text
    return None
