"""Where a table starts among rows of cells. Cells may be typed."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from gratum_cli.errors import Failure
from gratum_cli.values import to_text

MAX_TITLES = 20
ROWS_TO_SEE = 60  # how many of the first rows `find_header` wants

Cells = Sequence[Any]
_looks_numeric = re.compile(r"\s*[-+]?[0-9]+(?:[.,][0-9]+)*(?:[eE][-+]?[0-9]+)?\s*").fullmatch
_is_year = re.compile(r"(?:18|19|20)[0-9]{2}").fullmatch
_is_no_value = re.compile(r"\s*(?:|-+|\?|NA|N/A|NULL|NaN|#N/A|\\N)\s*", re.IGNORECASE).fullmatch


class Header(NamedTuple):
    at: int
    rival: int | None = None  # a later row that may as well be the header


def find_header(rows: Sequence[Cells], height: int = 1) -> Header:
    """Where the header starts among a table's first rows, blank ones included. It has `height` rows.

    Titles above it fill one cell, or are set off by a blank row. With no sign of any, it is the first row.
    """
    filled = [index for index, row in enumerate(rows) if not is_empty(row)]
    header = filled[0] if filled else 0
    widest, set_off = 0, True  # of the rows above
    for count, index in enumerate(filled[: MAX_TITLES + 1]):
        row, under = rows[index], [rows[below] for below in filled[count + height :]]
        set_off = set_off or is_empty(rows[index - 1])
        width = count_filled(row)
        if count and set_off and width > widest and _heads(row, under, widest):
            titles = _are_titles(rows[header:index], row, under)
            if titles is None:
                return Header(header, rival=index)
            if titles:
                header = index
        widest, set_off = max(widest, width), set_off and width == 1
    if height > 1:
        return Header(_top_of_header(rows, header, height))
    return Header(header, rival=header + 1 if _has_second_row(rows[header:]) else None)


def two_headers(origin: str, unit: str, first: int, second: int) -> Failure:
    """`first` and `second` are the numbers of lines, or rows, from 1."""
    both = ", --header-rows 2 for both together" * (second == first + 1)
    return Failure(
        f"{origin}: the header may be {unit} {first} or {unit} {second}. "
        f"Give --skip {first - 1} for the first{both}, or --skip {second - 1} for the second."
    )


def _heads(row: Cells, under: Sequence[Cells], title_width: int) -> bool:
    if not (_may_be_names(row) or (_is_scale(row) and under and not any(map(_is_scale, under)))):
        return False
    wide = sum(len(below) > title_width for below in under)
    table = list(takewhile(lambda below: len(below) == len(row), under))  # footnotes may outnumber its rows
    return 2 * wide > len(under) or not under or (len(table) == wide > 1 and names_numbers(row, table))


def _is_scale(row: Cells) -> bool:
    """Whether it ends in whole numbers at even steps, as ages, months and wavelengths do in a header."""
    texts = [to_text(cell).strip() for cell in row[1:]]
    if len(texts) < 3 or not all(text.isdecimal() and len(text) < 10 for text in texts):
        return False
    step, *others = {int(right) - int(left) for left, right in pairwise(texts)}
    return step > 0 and not others


def _may_be_names(row: Cells) -> bool:
    """Names are no numbers, except for a run of years after the first column."""
    numbers = [to_text(cell).strip() for cell in row if is_number(cell)]
    is_run = len(set(numbers)) > 1 and numbers in (sorted(numbers), sorted(numbers, reverse=True))
    return not numbers or (is_run and all(map(_is_year, numbers)) and not is_number(row[0]))


def _are_titles(above: Sequence[Cells], row: Cells, under: Sequence[Cells]) -> bool | None:
    """Whether the rows above a likely header are titles, or else the start of the table. None: either."""
    first, *others = (cells for cells in above if not is_empty(cells))
    is_longer = len(under) > len(others)
    if count_filled(first) > 1 and others:
        return _is_account_block(first, others, row, under)
    if len(others) > 1 and names_numbers(first, others):
        return None if is_longer else False
    has_gap = any(map(is_empty, above))
    words = [_is_word(title[0]) for title in (first, *others)]
    if not under:  # a header with no rows, or else the last row of a list
        return count_filled(row) > 1 and (
            not any(words) or (not others and (has_gap or count_filled(row) > 2))
        )
    if has_gap and (is_longer or not all(words) or names_figures(row, under)):
        return True
    if has_gap:  # a list of words, or as many titles
        return False if _has_plain_word(above) else None
    return _is_wider_table(above, row, under)


def _is_wider_table(above: Sequence[Cells], row: Cells, under: Sequence[Cells]) -> bool:
    """Whether a table starts right under some single cells, which may also be a column of text."""
    if len(above) == 1 and len(above[0]) == len(row) == 2 and is_blank(above[0][0]):
        return False  # a column of labels often has no name
    if any(len(title) > 1 for title in above):  # one padded column may have a remark beside a few values
        return 4 * sum(count_filled(below) > 1 for below in under) >= len(under)
    # One column may have separators in its text.
    is_prose = any(to_text(cell).startswith(" ") for cell in row)
    is_uneven = 4 * sum(len(below) != len(row) for below in under) > len(under)
    return names_figures(row, under) or not (is_prose or is_uneven or _has_plain_word(above))


def _is_account_block(
    first: Cells, others: Sequence[Cells], row: Cells, under: Sequence[Cells]
) -> bool | None:
    """Whether a block is labels with their values, as above a bank statement, or else a table of its own."""
    if to_text(first[0]).rstrip().endswith(":") or not _may_be_names(first):
        return True
    has_numbers = names_numbers(first, others)
    if len(under) <= len(others):
        return None if names_figures(row, under) and not has_numbers else False
    is_grid = all(count_filled(cells) > 2 for cells in (first, *others))
    return None if len(others) > 1 and (has_numbers or is_grid) else True


def _top_of_header(rows: Sequence[Cells], found: int, height: int) -> int:
    """The upper rows of a header have gaps, so that they may have passed for titles."""
    top = found
    while top and found - top < height - 1 and not is_empty(rows[top - 1]):
        ends_in_data = top + height > len(rows) or not _may_be_names(rows[top + height - 1])
        if not (ends_in_data or is_blank(rows[top - 1][0])):
            break
        top -= 1
    return top


def _has_second_row(rows: Sequence[Cells]) -> bool:
    """Whether the row under a header names a column of numbers that the header leaves blank."""
    if len(rows) < 3 or any(map(is_number, rows[1])):
        return False
    names = [second if at and is_blank(first) else None for at, (first, second) in enumerate(zip(*rows[:2]))]
    return names_numbers(names, rows[2:])


def looks_like_data(row: Cells, under: Sequence[Cells]) -> bool:
    """Whether a header has a number that is no likely name, and no word of it stands out from its column."""
    return not (_may_be_names(row) or _is_scale(row) or names_figures(row, under))


def names_numbers(row: Cells, under: Sequence[Cells]) -> bool:
    """Whether a word in the row stands above a column of numbers, as in a header."""
    return _stands_out(row, under, is_number)


def names_figures(row: Cells, under: Sequence[Cells]) -> bool:
    """The same for anything with digits, such as dates, prices and codes."""
    return names_numbers(row, under) or _stands_out(row, under, has_digit)


def _stands_out(row: Cells, under: Sequence[Cells], test: Callable[[Any], bool]) -> bool:
    for at, name in enumerate(row):
        if _is_value(name) and not test(name):
            values = [cells[at] for cells in under if at < len(cells) and _is_value(cells[at])]
            if 5 * sum(map(test, values)) > 4 * len(values):
                return True
    return False


def _is_value(cell: Any) -> bool:
    return not _is_no_value(to_text(cell))


def _is_word(cell: Any) -> bool:
    return to_text(cell).isidentifier()


def _has_plain_word(rows: Sequence[Cells]) -> bool:
    """A title is seldom one word in lower case, as names and values often are."""
    return any(_is_word(cell) and to_text(cell).islower() for row in rows for cell in row[:1])


def is_number(cell: Any) -> bool:
    return bool(_looks_numeric(to_text(cell)))


def has_digit(cell: Any) -> bool:
    return bool(re.search("[0-9]", to_text(cell)))


def is_empty(row: Cells) -> bool:
    return all(map(is_blank, row))


def count_filled(row: Cells) -> int:
    return len(row) - sum(map(is_blank, row))


def is_blank(cell: Any) -> bool:
    return not to_text(cell).strip()
