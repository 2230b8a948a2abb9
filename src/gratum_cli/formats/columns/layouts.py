"""The ways to cut a line into cells."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from unicodedata import east_asian_width

BLANKS = " \t\v\f"
_split = re.compile(f"[{BLANKS}]+").split
_split_wide = re.compile(" {2,}").split
_FILLER = "\n"  # which no line holds


@dataclass
class Layout(ABC):
    names: Sequence[str]

    @abstractmethod
    def cut(self, line: str) -> list[str] | None:
        """A cell for each name, or None if the line does not fit."""

    @property
    def misfit(self) -> str:
        return f"does not fit the {len(self.names)} columns; see --widths and --no-header"

    def _complete(self, cells: list[str]) -> list[str] | None:
        return cells if len(cells) == len(self.names) else None


def words(line: str, count: int = 0) -> list[str]:
    """As awk splits. With a `count`, the last one takes the rest."""
    line = line.strip(BLANKS)
    return [line] if count == 1 else _split(line, max(count - 1, 0))


class Words(Layout):
    """With no names, a line may have any number of them."""

    def cut(self, line: str) -> list[str] | None:
        cells = words(line, len(self.names))
        return self._complete(cells) if self.names else cells


class Tabs(Layout):
    def cut(self, line: str) -> list[str] | None:
        cells = [cell.strip(BLANKS) for cell in line.split("\t")]
        return self._complete(cells) or self._complete(list(filter(None, cells)))


@dataclass
class Slices(Layout):
    """Each cell has its place in the line."""

    slices: Sequence[slice]
    blanks: Sequence[slice]  # the places that must be empty

    def cut(self, line: str) -> list[str] | None:
        if "".join([line[part] for part in self.blanks]).strip(BLANKS):
            return None
        return [line[part].strip(BLANKS) for part in self.slices]


class Widths(Slices):
    misfit = "is longer than the --widths. End them with NAME=* to take the rest"

    def __init__(self, names: Sequence[str], widths: Sequence[int]) -> None:
        """A name that is left over takes the rest."""
        edges = [*accumulate(widths, initial=0), None]
        slices = [slice(*edge) for edge in pairwise(edges)]
        super().__init__(names, slices[: len(names)], slices[len(names) :])


def widened(line: str) -> str:
    """With a filler after each character that takes two places on a screen."""
    return line if line.isascii() else "".join(c + _FILLER * (east_asian_width(c) in "WF") for c in line)


def narrowed(text: str) -> str:
    return text.replace(_FILLER, "")


class Aligned(Slices):
    def __init__(
        self, names: Sequence[str], gutters: Sequence[int], sample: Sequence[str], by_screen: bool
    ) -> None:
        """A gutter is a blank position between two columns; `by_screen`, in a line that is `widened`."""
        slices = [slice(*edge) for edge in pairwise([0, *gutters, None])]
        super().__init__(names, slices, [slice(at, at + 1) for at in gutters])
        self.by_screen = by_screen
        self._has_wide_gaps = all(len(_split_wide(line.strip())) == len(names) for line in sample)
        fitting = filter(None, map(super().cut, sample))
        self._has_phrases = any(" " in cell for cells in fitting for cell in cells[:-1])

    def cut(self, line: str) -> list[str] | None:
        """A value that is too wide pushes the others aside, and then only the spaces tell the cells apart."""
        if cells := super().cut(widened(line) if self.by_screen else line):
            return list(map(narrowed, cells)) if self.by_screen else cells
        phrases = self._complete(_split_wide(line.strip(BLANKS)))
        if phrases and (self._has_phrases or self._has_wide_gaps):
            return phrases
        return self._complete(words(line, 0 if self._has_phrases else len(self.names)))


class Listing(Layout):
    """The output of `ls -l`, which has no header."""

    NAMES = ("mode", "links", "owner", "group", "size", "modified", "name", "target")
    misfit = "is not a file as ls -l lists it. List one folder, or see --no-header"
    entry = re.compile(
        r"(?P<mode>(?:(?P<link>l)|[-bcdpsD])[-rwxsStT]{9}[.+@]?) +(?P<links>\d+) +(?P<owner>\S+) +"
        r"(?P<group>\S+) +(?P<size>\d+, +\d+|\d[\d.,]*[a-zA-Z]?) +"
        r"(?P<modified>\d{4}-\d\d-\d\d \d\d:\d\d(?::[\d.]+ [-+]\d{4})?|\S+ +\S+ +(?:\d\d:\d\d|\d{4})) "
        r"(?P<name>.+?)(?(link)(?: -> (?P<target>.+))?)"
    ).fullmatch
    total = re.compile(r"[^\W\d]+ [\d.,]+[a-zA-Z]?").fullmatch  # in any language

    def cut(self, line: str) -> list[str] | None:
        found = self.entry(line)
        return found and [found[name] or "" for name in self.NAMES]
