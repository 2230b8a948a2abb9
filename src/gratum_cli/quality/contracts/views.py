"""Rules see the cells of a contract's field as values of its type, so that 007 and 7 are one integer."""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import compress, count, repeat
from operator import is_
from typing import Any

from gratum_cli.engine import INVALID_FORMAT, Batch, Column, Rejection, Rejections, Table
from gratum_cli.formats import is_delimited
from gratum_cli.quality.contracts.readers import value_of
from gratum_cli.quality.fields import Field
from gratum_cli.quality.rules import Rule
from gratum_cli.values import show

_INVALID = object()
_NULL = type(None)
_NEED_NO_READING: dict[str, set[type]] = {"integer": {int}, "number": {int, float}}
_REMEMBERED = 50_000
Read = tuple[Column, Collection[int]]  # the values, and the indexes of the cells that have none


class _Reader(dict[str, Any]):
    """Remembers the values of texts, which repeat, and its last batch, which several rules ask for."""

    def __init__(self, field: Field) -> None:
        self._field = field
        self._last: tuple[Batch, Read] | None = None

    def __missing__(self, text: str) -> Any:
        self[text] = value = self._value(text)
        return value

    def _value(self, cell: Any) -> Any:
        try:
            return value_of(cell, self._field)
        except (ValueError, ArithmeticError):
            return _INVALID

    def read(self, batch: Batch) -> Read:
        last = self._last
        if not (last and last[0] is batch):
            self._last = last = batch, self._read(batch.column(self._field.name), batch.origin)
        return last[1]

    def _read(self, column: Column, origin: str | None) -> Read:
        field, kinds = self._field, column.kinds - {_NULL}
        ready = _NEED_NO_READING.get(field.type, set())
        if field.missing == ("",) and field.type in ("any", "string") and not field.format:
            ready = {str}
        if kinds <= ready:
            return column, ()
        if len(self) > _REMEMBERED:
            self.clear()
        if kinds == {str}:
            texts = set((column.coded[0] if column.coded else column).values)
            if all(self[text] == text for text in texts):  # as ISO dates are
                return column, ()
            values = list(map(self.__getitem__, column.values))
        else:
            values = list(map(self._value, column.exact))
            if field.type == "integer" and origin and is_delimited(origin):  # there 1.0 is no integer
                values = [
                    _INVALID if isinstance(cell, float) else v for cell, v in zip(column.values, values)
                ]
        invalid = set(compress(count(), map(is_, values, repeat(_INVALID))))
        for index in invalid:
            values[index] = None
        return Column(values), invalid


_reader = cache(_Reader)


def typed_view(batch: Batch, fields: Sequence[Field]) -> Batch:
    return Table({field.name: _reader(field).read(batch)[0] for field in fields}, batch.numbers)


def judged(rule: Rule, batch: Batch, fields: Sequence[Field]) -> Rejections:
    """A cell of the wrong type is reported once, by its type's rule."""
    broken = rule.judge(typed_view(batch, fields))
    for field in fields if broken else ():
        for index in _reader(field).read(batch)[1]:
            broken.pop(index, None)
    return broken


class HasType(Rule):
    def __init__(self, field: Field) -> None:
        article = "an" if field.type[0] in "aeiou" else "a"
        self._complaint = f"is not {article} {field.type}{field.format and f' of the format {field.format}'}"
        super().__init__(f"type {field.name}={field.type}", f"{field.name} {self._complaint}", [field.name])
        self._field = field

    def judge(self, batch: Batch) -> Rejections:
        name, column = self._field.name, batch.column(self._field.name)
        return {
            index: Rejection(
                INVALID_FORMAT, f"{name} is {show(column.cells[index])}, which {self._complaint}"
            )
            for index in sorted(_reader(self._field).read(batch)[1])
        }
