"""The rules that judge one row at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress, count
from operator import ne, not_
from typing import Any, NamedTuple

from gratum_cli.engine import (
    DUPLICATE,
    INVALID_FORMAT,
    MISSING_DATA,
    Batch,
    Column,
    Rejection,
    Rejections,
    Scope,
    row_keys,
)
from gratum_cli.errors import UsageError
from gratum_cli.expressions import Expression
from gratum_cli.expressions.conditions import among, matching
from gratum_cli.quality.types import TYPES, fitting
from gratum_cli.values import encode, is_blank, parse_value, show, to_json_value


class Finding(NamedTuple):
    reason: str
    number: int | None = None  # the row, or its line in `origin`
    origin: str | None = None

    def __str__(self) -> str:
        row = f"{'line' if self.origin else 'row'} {self.number}" if self.number else None
        place = ", ".join(filter(None, [self.origin, row]))
        return f"{place}: {self.reason}" if place else self.reason


class Rule:
    """`masked_reason` is for --no-values. None if its own reasons show no value."""

    def __init__(self, name: str, masked_reason: str | None, needs: Sequence[str] = ()) -> None:
        self.name, self.masked_reason = name, masked_reason
        self.needs = self.touches = needs
        self.texts: Sequence[str] = ()  # fields that it wants as text, which any cell of a CSV file is
        self.missing_ok = False  # known once the check runs
        # These are known once the input has ended:
        self.skipped: str | None = None  # why it says nothing of the data
        self.found: dict[str, Any] = {}  # the value of each aggregate in it
        self.measured: dict[str, Any] = {}  # those that it wants in the next baseline

    def judge(self, batch: Batch) -> Rejections:
        """Why some of these rows break it."""
        return {}

    def judge_input(self, rows: int, ended: bool) -> list[Finding]:
        """What is newly known to be wrong with the input as a whole."""
        return []


def values_found(found: dict[str, Any]) -> str:
    return ", ".join(f"{text} is {show(value)}" for text, value in found.items())


def where_not(mask: bytes) -> Iterator[int]:
    return compress(count(), map(not_, mask)) if 0 in mask else iter(())


class Required(Rule):
    def __init__(self, field: str) -> None:
        super().__init__(f"required {field}", None, [field])
        self._rejection = Rejection(MISSING_DATA, f"{field} is blank")

    def judge(self, batch: Batch) -> Rejections:
        column = batch.column(self.needs[0])
        if not column.has_blanks:
            return {}
        return dict.fromkeys(compress(count(), map(is_blank, column.values)), self._rejection)


class ValueRule(Rule):
    """Each value of a field passes a test, unless it is blank."""

    def __init__(self, name: str, field: str, holds: Callable[[Column], bytes], complaint: str) -> None:
        super().__init__(name, f"{field} {complaint}", [field])
        self._field, self._holds, self._complaint = field, holds, complaint

    def judge(self, batch: Batch) -> Rejections:
        column = batch.column(self._field)
        return {
            index: Rejection(
                INVALID_FORMAT, f"{self._field} is {show(column.cells[index])}, which {self._complaint}"
            )
            for index in where_not(self._holds(column))
            if not is_blank(column.values[index])
        }


class Typed(ValueRule):
    def __init__(self, field: str, name: str) -> None:
        if name not in TYPES:
            raise UsageError(f"{show(name)} is no type. The types are {', '.join(TYPES)}.")
        super().__init__(f"type {field}={name}", field, partial(fitting, name), f"is not {TYPES[name][2]}")
        self.texts = [field] * (name == "text")


class Listed(ValueRule):
    def __init__(self, field: str, values: str | list[Any]) -> None:
        if isinstance(values, str):
            test, shown = among(f"{field}={values}"), values
            field = test.field
        else:
            try:
                values = to_json_value(values)
            except ValueError as error:
                raise UsageError("nan and inf are no values that a row can have.") from error
            # As on the command line, "12.50" also finds the number.
            typed = [parse_value(value) for value in values if type(value) is str]
            test, shown = among(f"_:={encode([*values, *typed]).decode()}"), show(values, 80)
        super().__init__(f"in {field}", field, test.holds, f"is not among {shown}")


class Matches(ValueRule):
    def __init__(self, field: str, pattern: str, whole: bool = False) -> None:
        test = matching(rf"_=\A(?:{pattern})\Z" if whole else f"_={pattern}")
        super().__init__(f"match {field}", field, test.holds, f"does not match {pattern}")


class Unique(Rule):
    """Like a unique constraint in SQL, it skips a key that has a blank part."""

    def __init__(self, fields: Sequence[str]) -> None:
        self._key = ",".join(fields)
        super().__init__(f"unique {self._key}", f"{self._key} repeats an earlier row", fields)
        self._first: dict[Any, int] = {}  # with each key's position, one pass both notes and finds it
        self._rows = 0

    def judge(self, batch: Batch) -> Rejections:
        keys = row_keys(batch, self.needs, blank_matches=False)
        positions = range(self._rows, self._rows + len(batch))
        self._rows = positions.stop
        repeats = compress(count(), map(ne, map(self._first.setdefault, keys, positions), positions))
        columns = [batch.column(field) for field in self.needs]
        return {
            index: Rejection(
                DUPLICATE,
                f"{self._key} is {','.join(show(column.cells[index]) for column in columns)}, "
                "which repeats an earlier row",
            )
            for index in repeats
            if keys[index] is not None
        }


class Holds(Rule):
    def __init__(self, code: str, scope: Scope) -> None:
        self._expression = expression = Expression(code, scope)
        self._text = " ".join(expression.text.split())
        super().__init__(f"rule {self._text}", f"{self._text} does not hold", expression.needs)
        self.touches = expression.touches
        self._rows = 0

    def judge(self, batch: Batch) -> Rejections:
        if batch.origin:  # NR counts rows, and these are numbered by line
            batch = batch.numbered(range(self._rows + 1, self._rows + len(batch) + 1))
        self._rows += len(batch)
        mask, raised = self._expression.test(batch)
        shown = {field: batch.column(field) for field in self.touches[:4]}

        def rejection(index: int) -> Rejection:
            values = ", ".join(
                f"{field} is {show(column.cells[index], 40)}" for field, column in shown.items()
            )
            return Rejection(INVALID_FORMAT, f"{self.masked_reason}{values and f' ({values})'}")

        return {index: raised.get(index) or rejection(index) for index in where_not(mask)}
