"""An aggregate's text: which function it names, and the values that it hands to it."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from gratum_cli.engine import Batch, Column, Rejected, Rejections, Scope
from gratum_cli.errors import UsageError
from gratum_cli.expressions.aggregates import functions, sums
from gratum_cli.expressions.aggregates.formula import PYTHONS_TOO, Call, Formula
from gratum_cli.expressions.expression import Expression
from gratum_cli.expressions.faults import explain
from gratum_cli.expressions.operations import OperandError, number
from gratum_cli.values import NUMBERS, Number, show, split_pair, splits
from gratum_cli.values.decimals import to_decimal

FUNCTIONS: dict[str, Callable[..., functions.Function]] = {
    "count": functions.Count,
    "sum": sums.Sum,
    "mean": sums.Mean,
    "min": functions.Min,
    "max": functions.Max,
    "first": functions.First,
    "last": functions.Last,
    "stddev": sums.Stddev,
    "median": functions.Percentile,
    "percentile": functions.Percentile,
    "distinct": functions.Distinct,
    "list": functions.List,
}
_NOT_PYTHONS = [name for name in FUNCTIONS if name not in PYTHONS_TOO]
_MAX_EXPONENT = 400  # which bounds the digits of a sum
_has_long_exponent = re.compile(rb"[eE][-+]?[0-9]{3}").search
HELP = f"NAME=EXPR, which uses any of {', '.join(FUNCTIONS)}."


class Aggregate:
    """FUNCTION(EXPR). `expression` is None in `count()`."""

    def __init__(self, call: Call, scope: Scope) -> None:
        self._start = starter(call, scope)
        self.function = self._start()
        for argument in call.arguments:
            for inner in Formula(argument, scope, _NOT_PYTHONS).calls:
                raise UsageError(
                    f"{inner} cannot be inside another aggregate. "
                    f"First give it to each row, with window 'NAME={inner}'."
                )
        self.expression = Expression(call.arguments[0], scope) if call.arguments else None
        self.needs = self.expression.needs if self.expression else []
        self.touches = self.expression.touches if self.expression else []

    def evaluate(self, batch: Batch) -> tuple[Column | None, Rejections]:
        if not self.expression:
            return None, {}
        column, faults = self.expression.evaluate(batch)
        if not self.function.takes_numbers:
            return column, faults
        column, others = as_numbers(column, self.expression.field or self.expression.text)
        return column, faults | others

    def release(self) -> functions.Function:
        """The running results so far, after which it starts afresh."""
        function, self.function = self.function, self._start()
        return function


def as_numbers(column: Column, name: str) -> tuple[Column, Rejections]:
    """Numbers and nulls, and why some values are neither."""
    if _has_only_fit_numbers(column):
        return column, {}
    if column.kinds == {bool}:  # as in mean(blank(email))
        return Column(list(map(int, column.values))), {}
    numbers, faults = list(column.exact), {}
    for index, value in enumerate(numbers):
        if type(value) is not float and type(value) is not int:
            try:
                numbers[index] = _number(value)
            except OperandError as error:
                numbers[index], faults[index] = None, explain(error, {name: value})
    return Column(numbers), faults


def parse_aggregate(text: str, scope: Scope, known: Collection[str] = ()) -> Formula:
    """An expression over aggregates, which may also read the fields that are `known` for a whole group."""
    formula = Formula(text, scope, FUNCTIONS)
    refuse_loose_fields(formula, known)
    return formula


def parse_aggregates(
    texts: Sequence[str], scope: Scope, keys: Sequence[str] = (), beside_keys: bool = True
) -> dict[str, Formula]:
    """NAME=EXPR, for each text. Each may read the keys, and the names before it."""
    formulas: dict[str, Formula] = {}
    for text in texts:
        name, code = split_named(text, FUNCTIONS)
        if name in formulas or (beside_keys and name in keys):
            owner = "another aggregate" if name in formulas else "a key"
            raise UsageError(f"{show(name)} is already the name of {owner}. Give {code} another name.")
        formulas[name] = parse_aggregate(code, scope, [*keys, *formulas])
    return formulas


def split_named(text: str, functions: Collection[str]) -> tuple[str, str]:
    """NAME=EXPR, where a call with no name is a likely slip."""
    if re.search(rf"\b({'|'.join(functions)})\(", text.partition("=")[0]) and not re.search(
        r"\)\s*=(?!=)", text
    ):
        raise UsageError(f"{show(text)} needs a name, as in NAME={text}.")
    return split_pair(text, "NAME=EXPR")


def refuse_loose_fields(formula: Formula, known: Collection[str] = ()) -> None:
    """A field outside every aggregate has a value for each row, not one for all."""
    loose = [field for field in formula.touches if {field, *dict(splits(field))}.isdisjoint(known)]
    loose += ["row"] * formula.expression.uses_row + ["NR"] * formula.expression.uses_position
    if loose:
        raise UsageError(
            f"{loose[0]} differs from row to row, so in {show(formula.text)} it must be inside an aggregate, "
            f"as in first({loose[0]}) or sum({loose[0]})."
        )


def starter(call: Call, scope: Scope) -> Callable[[], functions.Function]:
    """What makes the running results of this call."""
    name, arguments = call
    if len(arguments) != 1 + (name == "percentile") and (arguments or name != "count"):
        form = "percentile(EXPR, 0..100)" if name == "percentile" else f"{name}(EXPR)"
        raise UsageError(f"{show(call.text)} is not of the form {form}.")
    if name != "percentile":
        return FUNCTIONS[name]
    percent = constant(arguments[1], scope, "percentile", "a number from 0 to 100")
    if type(percent) not in NUMBERS or not 0 <= percent <= 100:
        raise UsageError(f"percentile takes a number from 0 to 100, not {arguments[1]}.")
    return partial(FUNCTIONS[name], percent)


def constant(text: str, scope: Scope, function: str, wanted: str = "a fixed value") -> Any:
    """An argument that is the same for all rows."""
    expression = Expression(text, scope)
    if not (expression.touches or expression.uses_row or expression.uses_position):
        with suppress(Rejected):
            return expression({}, 0)
    raise UsageError(f"{function} takes {wanted} here, not {text}.")


def _has_only_fit_numbers(column: Column) -> bool:
    if column.numbers or column.kinds <= {int, type(None)}:
        return True
    has_exponent = b"e" in column.json or b"E" in column.json
    return column.kinds <= {int, float, type(None)} and not (has_exponent and _has_long_exponent(column.json))


def _number(value: Any) -> int | Number | None:
    """As in arithmetic: text that is a plain number counts as that number, and true as 1."""
    found = number(value)
    if found is None or isinstance(found, int):
        return None if found is None else int(found)
    if type(found) is not Number:
        raise OperandError(value, "is not a number")
    if "e" in found.text.lower() and abs(size := to_decimal(found).adjusted()) > _MAX_EXPONENT:
        raise OperandError(value, "is too large" if size > 0 else "is too small")
    return found
