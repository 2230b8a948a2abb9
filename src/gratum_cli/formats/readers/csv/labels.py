"""Numbers that are labels: as numbers, the versions 1.1 and 1.10 would be the same."""

import re
from collections.abc import Sequence

from gratum_cli.formats.readers.csv.cells import Cells

_is_fraction = re.compile(r"[^eE]*[.,]0*[1-9][0-9]*").fullmatch


def two_spellings(column: Sequence[Cells], mark: str) -> tuple[str, str] | None:
    """Two cells of a numeric column that are the same fraction. `mark` is the decimal one."""
    padded = {text for cells in column for text in cells.ending_in_zero() if mark in text}
    by_value: dict[str, str] = {}
    for text in sorted(padded):
        other = by_value.setdefault(text.rstrip("0"), text)
        if other != text and _is_fraction(text):
            return other, text
    unpadded = (text for cells in column if by_value for text in cells.among(set(by_value)))
    shortest = min(filter(_is_fraction, unpadded), default=None)
    return None if shortest is None else (shortest, by_value[shortest])
