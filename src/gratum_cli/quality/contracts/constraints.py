"""The rules that only contracts ask for."""

import hashlib
import operator
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

from gratum_cli.engine import MISSING_DATA, Batch, Column, Rejection, Rejections, column_keys
from gratum_cli.errors import UsageError
from gratum_cli.quality.input_rules import Header
from gratum_cli.quality.plan import Tolerance
from gratum_cli.quality.rules import Finding, Rule, ValueRule, where_not
from gratum_cli.values import counted, decode_plain, encode, is_blank, key, show, to_text

# For each: whether a value is within the bound, whether it is clear of it, and the words for one that is not.
BOUNDS = {
    "minimum": (operator.ge, operator.gt, "is less than"),
    "maximum": (operator.le, operator.lt, "is more than"),
    "exclusiveMinimum": (operator.gt, operator.gt, "is not more than"),
    "exclusiveMaximum": (operator.lt, operator.lt, "is not less than"),
}


def _each(test: Callable[[Any], bool]) -> Callable[[Column], bytes]:
    return lambda column: bytes(is_blank(value) or test(value) for value in column.exact)


def bound(field: str, kind: str, limit: Any, numeric: bool) -> Rule:
    within, clear, complaint = BOUNDS[kind]
    extreme = min if kind.endswith("inimum") else max

    def number_within(number: Any) -> bool:
        exact = Decimal(str(key(number)))
        return not exact.is_nan() and bool(within(exact, Decimal(str(key(limit)))))

    def numbers_within(column: Column) -> bytes:
        """Rounding keeps the order, so digits matter only where the floats are not clear of the limit."""
        rough = float(limit) if type(limit) is not int else limit
        if str in column.kinds or abs(rough) >= 2**53:  # NaN and Infinity are text
            return _each(number_within)(column)
        test = within if float not in column.kinds and type(limit) is int else clear
        values = column.values
        if not column.has_blanks and values and test(extreme(values), rough):
            return b"\1" * len(values)
        mask = bytearray([value is None or test(value, rough) for value in values])
        for index in where_not(bytes(mask)):
            mask[index] = number_within(column.exact[index])
        return bytes(mask)

    holds = numbers_within if numeric else _each(lambda value: within(value, limit))
    return ValueRule(f"{kind} {field}", field, holds, f"{complaint} {to_text(limit)}")


def length(field: str, kind: str, limit: int) -> Rule:
    within, word = (operator.ge, "shorter") if kind.startswith("min") else (operator.le, "longer")
    holds = _each(
        lambda value: within(len(value if type(value) in (str, list, dict) else to_text(value)), limit)
    )
    return ValueRule(f"{kind} {field}", field, holds, f"is {word} than {limit}")


def multiple(field: str, factor: Any) -> Rule:
    exact = Fraction(str(key(factor)))
    holds = _each(lambda value: type(value) is not str and not Fraction(str(key(value))) % exact)
    return ValueRule(f"multipleOf {field}", field, holds, f"is no multiple of {show(factor)}")


def among(field: str, values: list[Any], shown: str) -> Rule:
    keys = set(map(key, values))
    return ValueRule(
        f"in {field}",
        field,
        lambda column: bytes(map(keys.__contains__, column_keys(column))),
        f"is not among {shown}",
    )


def fits(field: str, schema: Any) -> Rule:
    """For what is inside an object or a list."""
    import jsonschema_rs

    def refuse(uri: str) -> Any:
        raise ValueError("a $ref can lead only into the schema itself")

    try:
        validator = jsonschema_rs.validator_for(
            decode_plain(encode(schema)), validate_formats=True, retriever=refuse
        )
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise UsageError(f"this is no JSON Schema: {str(error).splitlines()[0].rstrip('.')}.") from error
    holds = _each(lambda value: validator.is_valid(decode_plain(encode(value))))
    return ValueRule(f"schema {field}", field, holds, "does not fit its schema")


class Missing(Rule):
    def __init__(self, field: str, values: Sequence[Any]) -> None:
        super().__init__(f"missing {field}", None, [field])
        self._keys = {None if is_blank(value) else key(value) for value in values}

    def judge(self, batch: Batch) -> Rejections:
        why = Rejection(MISSING_DATA, f"{self.needs[0]} is missing")
        return {
            at: why
            for at, found in enumerate(column_keys(batch.column(self.needs[0])))
            if found in self._keys
        }


class NoBlankRows(Rule):
    def __init__(self, fields: Sequence[str]) -> None:
        super().__init__("no blank rows", None)
        self.touches = fields

    def judge(self, batch: Batch) -> Rejections:
        blank: Sequence[int] = range(len(batch))
        for column in map(batch.column, self.touches):
            blank = [index for index in blank if is_blank(column.values[index])] if column.has_blanks else ()
            if not blank:
                break
        return dict.fromkeys(blank, Rejection(MISSING_DATA, "the row is blank"))


class HasColumns(Header):
    """A file's header has these fields. Rows with no header, as in JSON, may leave a blank field out."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names, ordered=False, others=True)

    def judge(self, batch: Batch) -> Rejections:
        return super().judge(batch) if batch.origin and batch.has_header else {}


class RowCount(Rule):
    def __init__(self, threshold: Tolerance) -> None:
        super().__init__(f"rowCount {threshold}", None)
        self._threshold = threshold

    def judge_input(self, rows: int, ended: bool) -> list[Finding]:
        self.found = {"count()": rows}
        return [Finding(f"the input has {counted(rows)}")] * (
            ended and not self._threshold.allows(rows, rows)
        )


class FileIs(Rule):
    """The file is there, and has the size and the hash that a package gives, if any."""

    def __init__(self, path: str, size: int | None, algorithm: str, digest: str) -> None:
        super().__init__(f"file {path}", None)
        self._path, self._size, self._algorithm, self._digest = path, size, algorithm, digest.lower()

    def judge_input(self, rows: int, ended: bool) -> list[Finding]:
        return [Finding(problem, None, self._path) for problem in self._problems()] if ended else []

    def _problems(self) -> list[str]:
        with suppress(OSError), open(self._path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            digest = self._digest and hashlib.file_digest(file, self._algorithm).hexdigest()
            wrong_size = [f"it has {size:,} bytes, not {self._size or 0:,}"] * (
                self._size not in (None, size)
            )
            return wrong_size + [f"its {self._algorithm} is {digest}"] * (digest != self._digest)
        return ["it cannot be read"]


class Unchecked(Rule):
    def __init__(self, constraint: str, why: str, waived: bool) -> None:
        super().__init__(constraint, None)
        self.skipped = f"not checked, because {why}" if waived else None
        self._reason = f"gratum cannot check {constraint}, because {why}. --allow-unchecked skips it"

    def judge_input(self, rows: int, ended: bool) -> list[Finding]:
        return [Finding(self._reason)] * (ended and not self.skipped)
