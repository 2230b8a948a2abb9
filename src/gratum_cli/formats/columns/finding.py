"""Where the columns are, as a header and the lines under it show."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from gratum_cli.formats.columns.layouts import BLANKS, Aligned, Layout, Tabs, Words, narrowed, widened, words

_WORD = re.compile(r"[^ ]+")
_WIDE_GAP = re.compile(r"(?<=[^ ]) {2,}(?=[^ ])")
_TITLE_CASE = re.compile(r"\b[A-Z][a-z]+ [a-z]+\b")


class _Title(NamedTuple):
    """The place of a name in the header."""

    start: int
    end: int


def find_layout(header: str, rows: Sequence[str]) -> Layout:
    if "\t" in header.strip(BLANKS):
        return Tabs([name.strip() for name in re.split(r"\t+", header.strip(BLANKS))])
    names = words(header)
    if not any("  " in line.rstrip() for line in (header, *rows)):  # nothing is lined up
        has_one_word = bool(rows) and all(len(words(row)) == 1 for row in rows)
        return Words([header.strip(BLANKS)] if has_one_word else names)
    if rows and all(len(words(row)) == len(names) for row in rows) and not _shows_phrases(header, rows):
        return Words(names)
    # Some programs count the characters of a cell, and others the places that it takes on a screen.
    wide_header, wide_rows = widened(header), list(map(widened, rows))
    if by_screen := wide_rows != rows and _in_line(wide_header, wide_rows) > _in_line(header, rows):
        header, rows = wide_header, wide_rows
    titles = _titles(header, rows)
    gutters = [_gutter(left, right, rows) for left, right in pairwise(titles)]
    names = [narrowed(header[start:end]) for start, end in titles]
    if (gutter := _after_labels(titles[0], rows)) is not None:
        names, gutters = ["", *names], [gutter, *gutters]
    return Aligned(names, gutters, rows, by_screen)


def _shows_phrases(header: str, rows: Sequence[str]) -> bool:
    """Whether a name is plainly of two words, or wide gaps part all cells and end where the header's do."""
    if _TITLE_CASE.search(header):
        return True
    starts = {gap.end() for gap in _WIDE_GAP.finditer(header)}
    found = ({gap.end() for gap in _WIDE_GAP.finditer(row)} for row in rows)
    return all(ends and ends <= starts for ends in found)


def _filled(row: str, at: int) -> bool:
    return at >= 0 and row[at : at + 1] not in ("", " ")


def _starts(row: str, at: int) -> bool:
    return _filled(row, at) and not _filled(row, at - 1)


def _ends(row: str, at: int) -> bool:
    return _filled(row, at - 1) and not _filled(row, at)


def _in_line(header: str, rows: Sequence[str]) -> int:
    spans = [word.span() for word in _WORD.finditer(header)]
    return sum(_starts(row, start) or _ends(row, end) for row in rows for start, end in spans)


def _titles(header: str, rows: Sequence[str]) -> list[_Title]:
    """One space may part two names, as in `PID %CPU`, or the words of one, as in `Mounted on`."""
    spans = [_Title(*word.span()) for word in _WORD.finditer(header)]
    votes, steady, is_tight = {}, rows, False
    for left, right in pairwise(spans):
        steady = [row for row in steady if not _overflows(row, left, right)]
        if right.start == left.end + 1:
            votes[right] = sum(_vote(row, left, right) for row in steady)
            is_tight |= 2 * votes[right] > len(steady)
    titles = spans[:1]
    for word in spans[1:]:
        last, vote = titles[-1], votes.get(word)
        # Unless most rows show somewhere that one space parts columns, it parts none.
        if vote is None or (is_tight and vote >= 0 and (vote or not _continues(header, last, word, rows))):
            titles.append(word)
        else:
            titles[-1] = _Title(last.start, word.end)
    return titles


def _continues(header: str, title: _Title, word: _Title, rows: Sequence[str]) -> bool:
    """As in `Mounted on`, or in `Local Address` over values that are flush right."""
    if header.islower() or header[title.start : word.end].isupper():
        return False
    return header[word.start].islower() or not any(row[title.start : title.end].strip() for row in rows)


def _overflows(row: str, left: _Title, right: _Title) -> bool:
    """Whether the value under a name has pushed the rest of the row aside, which then tells nothing."""
    if not _filled(row, left.end) or " " in row[left.start : left.end]:
        return False
    return _filled(row, left.start - 1) or (
        right.start > left.end + 1 and " " not in row[left.end : right.start]
    )


def _vote(row: str, left: _Title, right: _Title) -> int:
    """1 if the row has a value under each of the two words, and -1 if it has one under both."""
    if _filled(row, left.end - 1) and _filled(row, left.end):
        return -1
    return int(bool(row[left.start : left.end].strip() and row[right.start : right.end].strip()))


def _gutter(left: _Title, right: _Title, rows: Sequence[str]) -> int:
    """The position between two names that is blank in the most rows. A cell may hold such a one too."""
    crossings = {at: sum(_filled(row, at) for row in rows) for at in range(left.end, right.start)}
    fewest = min(crossings.values())
    if crossings[right.start - 1] == fewest and not _is_flush_right(right, rows):
        return right.start - 1
    runs = [list(run) for count, run in groupby(crossings, crossings.get) if count == fewest]
    widest = max(runs, key=len)
    return runs[0][0] if _is_flush_right(left, rows) else widest[len(widest) // 2]


def _is_flush_right(title: _Title, rows: Sequence[str]) -> bool:
    return sum(_ends(row, title.end) - _starts(row, title.start) for row in rows) > 0 or (
        bool(rows) and all(_ends(row, title.end) for row in rows)
    )


def _after_labels(first: _Title, rows: Sequence[str]) -> int | None:
    """The gutter after a first column that has no name, as in the output of `free`."""
    if not rows or not all(_filled(row, 0) and "  " in row[: first.end] for row in rows):
        return None
    gutter = max(row.index("  ") for row in rows)
    return gutter if gutter < first.start and not any(_filled(row, gutter) for row in rows) else None
