"""A regex that is looked for in every value of a row, and in none of its names."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import Any

from gratum_cli.engine import Batch, Column
from gratum_cli.expressions.conditions import compile_regex
from gratum_cli.values import NUMBERS, to_text

# Anchors, lookarounds and possessive repeats: these may match a value alone, but not inside its line.
_sees_surroundings = re.compile(r"(?<!\[)\^|\\\[\^|\$|\\[ABZz]|\(\?[^:P]|[*+?}]\+").search
_is_words = re.compile(r"[\w @:/-]+(?:\|[\w @:/-]+)*").fullmatch


class Search:
    needs: Sequence[str] = ()

    def __init__(self, regex: str, ignore_case: bool) -> None:
        self.text = f"--grep {regex}"
        self._search = compile_regex(regex, ignore_case).search
        self._screens = not _sees_surroundings(regex)
        self._words, self._ignore_case = regex.split("|") if _is_words(regex) else [], ignore_case

    def mask(self, batch: Batch) -> bytes:
        if not self._screens or (self._words and batch.has_header and batch.in_arrow(batch.names())):
            return self._in_values(batch)
        # Most lines are ruled out undecoded. Only one with an escape may spell a value in another way.
        search, lines = self._search, batch.json().decode().split("\n")[:-1]
        likely = [bool("\\" in line or search(line)) for line in lines]
        mask = bytearray(len(batch))
        for index in compress(compress(range(len(batch)), likely), self._in_values(batch.keep(likely))):
            mask[index] = True
        return bytes(mask)

    def _in_values(self, batch: Batch) -> bytes:
        found = 0
        for column in batch.columns().values() if batch else ():
            found |= int.from_bytes(self._in_column(column))
        return found.to_bytes(len(batch))

    def _in_column(self, column: Column) -> bytes:
        if self._words and column.in_arrow:
            from gratum_cli.engine.batches.arrow.searching import having

            if (mask := having(column, self._words, self._ignore_case)) is not None:
                return mask
        if column.kinds == {str}:
            texts = column.values
        elif column.kinds <= NUMBERS:
            texts = column.json[1:-1].decode().split(",")
        else:
            return bytes(map(self._is_in, column.exact))
        hits = set(filter(self._search, set(texts)))
        return bytes(map(hits.__contains__, texts)) if hits else bytes(len(texts))

    def _is_in(self, value: Any) -> bool:
        if type(value) in (dict, list):
            return any(map(self._is_in, value.values() if type(value) is dict else value))
        return value is not None and bool(self._search(to_text(value)))
