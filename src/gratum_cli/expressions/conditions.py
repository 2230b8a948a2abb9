"""Conditions on one field that need no quoting: FIELD=VALUE, FIELD=A,B and FIELD=REGEX."""

import re
from collections.abc import Callable, Hashable
from itertools import islice
from typing import NamedTuple

from gratum_cli.engine import Batch, Column, keys_against
from gratum_cli.errors import UsageError
from gratum_cli.values import is_blank, key, parse_assignment, show, split_pair, to_text, typed_keys
from gratum_cli.values.fields import places, spreads


class FieldTest(NamedTuple):
    text: str
    field: str
    holds: Callable[[Column], bytes]  # a mask

    @property
    def needs(self) -> list[str]:
        return [self.field]

    def mask(self, batch: Batch) -> bytes:
        """With * in the path, one element that passes is enough."""
        if not (spreads(self.field) and batch.nests([self.field])):
            return batch.column(self.field).tested(self.holds)
        found = [[holder[at] for holder, at in places([row], self.field)] for row in batch.rows()]
        passed = iter(self.holds(Column([value for values in found for value in values])))
        return bytes(1 in list(islice(passed, len(values))) for values in found)


def among(text: str, several: bool = True) -> FieldTest:
    field, listed = split_pair(text, "FIELD=A,B" if several else "FIELD=VALUE")
    keys: set[Hashable]
    if field.endswith(":"):
        field, value = parse_assignment(text)
        keys = {
            None if is_blank(one) else key(one)
            for one in (value if several and type(value) is list else [value])
        }
    else:
        import csv

        values = next(csv.reader([listed], skipinitialspace=True)) if several and listed else [listed]
        keys = set().union(*map(typed_keys, values))
    return FieldTest(text, field, lambda column: bytes(map(keys.__contains__, keys_against(column, keys))))


def matching(text: str, ignore_case: bool = False) -> FieldTest:
    field, pattern = split_pair(text, "FIELD=REGEX")
    search = compile_regex(pattern, ignore_case).search

    def holds(column: Column) -> bytes:
        if column.kinds == {str}:
            return bytes(map(bool, map(search, column.values)))
        return bytes(value is not None and bool(search(to_text(value))) for value in column.exact)

    return FieldTest(text, field, holds)


def compile_regex(pattern: str, ignore_case: bool = False) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.IGNORECASE if ignore_case else re.NOFLAG)
    except re.error as error:
        raise UsageError(f"{show(pattern)} is not a regex: {error}.") from error
