"""A column of cells as they were written, before it has a type."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from itertools import filterfalse, repeat
from typing import Any

import msgspec

from gratum_cli.engine import Column
from gratum_cli.formats.csv.notation import Notation


class Cells(Column, ABC):
    """Text, and null where a row was short or had a --null token."""

    separator: str | None = None  # of its file

    @abstractmethod
    def first(self, count: int) -> "Cells": ...

    @abstractmethod
    def count_filled(self) -> int: ...

    @abstractmethod
    def unusual(self, notation: Notation) -> list[str]:
        """The cells that are neither empty nor simple numbers, in their order."""

    @abstractmethod
    def typed(self, notation: Notation, json: Mapping[str, str]) -> Column:
        """Simple numbers as numbers. `json` is what the unusual cells and the empty one become."""


class ListedCells(Cells):
    def __init__(self, cells: list[str | None], separator: str | None) -> None:
        self.cells, self.separator = cells, separator
        self._unusual: dict[Notation, list[str]] = {}

    def first(self, count: int) -> Cells:
        return self if count >= len(self.cells) else ListedCells(self.cells[:count], self.separator)

    def count_filled(self) -> int:
        return sum(map(bool, self.cells))

    def unusual(self, notation: Notation) -> list[str]:
        if notation not in self._unusual:
            found = set(filterfalse(re.compile(notation.simple).fullmatch, filter(None, set(self.cells))))
            self._unusual[notation] = list(filter(found.__contains__, self.cells)) if found else []
        return self._unusual[notation]

    def typed(self, notation: Notation, json: Mapping[str, str]) -> Column:
        simple: list[Any] = self.cells
        if notation.mark != ".":
            simple = list(map(str.replace, map(str, simple), repeat(notation.mark), repeat(".")))
        others: dict[Any, Any] = {None: "null", **json}
        texts: Iterable[Any] = map(others.get, self.cells, simple)
        return Column(list(map(msgspec.Raw, texts)))
