"""An aggregate's text: which function it names, and the values that it hands to it."""

import ast
import re
from collections.abc import Callable, Sequence
from typing import Any

from gratum_cli.engine import Batch, Column, Rejected, Rejections, Scope
from gratum_cli.errors import UsageError
from gratum_cli.expressions.aggregates import functions, sums
from gratum_cli.expressions.expression import Expression
from gratum_cli.expressions.faults import explain
from gratum_cli.expressions.names import parse
from gratum_cli.expressions.operations import OperandError, number
from gratum_cli.values import NUMBERS, Number, show, split_pair
from gratum_cli.values.decimals import to_decimal

FUNCTIONS: dict[str, Callable[..., functions.Function]] = {
    "count": functions.Count,
    "sum": sums.Sum,
    "mean": sums.Mean,
    "min": functions.Min,
    "max": functions.Max,
    "first": functions.First,
    "last": functions.Last,
    "stddev": functions.Stddev,
    "median": functions.Percentile,
    "percentile": functions.Percentile,
    "distinct": functions.Distinct,
    "list": functions.List,
}
_MAX_EXPONENT = 400  # which bounds the digits of a sum
_has_long_exponent = re.compile(rb"[eE][-+]?[0-9]{3}").search
HELP = f"NAME=FUNCTION(EXPR), with one of {', '.join(FUNCTIONS)}."


class Aggregate:
    """FUNCTION(EXPR). `expression` is None in `count()`."""

    def __init__(self, text: str, scope: Scope) -> None:
        name, arguments = _split_call(text.strip())
        if len(arguments) != 1 + (name == "percentile") and (arguments or name != "count"):
            form = "percentile(EXPR, 0..100)" if name == "percentile" else f"{name}(EXPR)"
            raise UsageError(f"{show(text)} is not of the form {form}.")
        self.expression = Expression(arguments[0], scope) if arguments else None
        self.function = FUNCTIONS[name](*(_percent(argument, scope) for argument in arguments[1:]))

    def evaluate(self, batch: Batch) -> tuple[Column | None, Rejections]:
        if not self.expression:
            return None, {}
        column, faults = self.expression.evaluate(batch)
        if not self.function.takes_numbers or _has_only_fit_numbers(column):
            return column, faults
        numbers, faults = list(column.exact), dict(faults)
        for index, value in enumerate(numbers):
            if type(value) is not float and type(value) is not int:
                try:
                    numbers[index] = _number(value)
                except OperandError as error:
                    numbers[index] = None
                    faults[index] = explain(error, {self.expression.field or self.expression.text: value})
        return Column(numbers), faults


def parse_aggregates(texts: Sequence[str], scope: Scope, keys: Sequence[str] = ()) -> dict[str, Aggregate]:
    """NAME=FUNCTION(EXPR), for each text."""
    aggregates = {}
    for text in texts:
        if re.fullmatch(rf"({'|'.join(FUNCTIONS)})\(.*\)", text) and not re.search(r"\)\s*=\s*\w+\(", text):
            raise UsageError(f"{show(text)} needs a name, as in NAME={text}.")
        name, call = split_pair(text, "NAME=FUNCTION(EXPR)")
        if name in keys or name in aggregates:
            owner = "a key" if name in keys else "another aggregate"
            raise UsageError(f"{show(name)} is already the name of {owner}. Give {call} another name.")
        aggregates[name] = Aggregate(call, scope)
    return aggregates


def _split_call(text: str) -> tuple[str, list[str]]:
    call = parse("count()" if text == "count(*)" else text, "eval").body
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)) or call.keywords:
        raise UsageError(
            f"{show(text)} is not of the form FUNCTION(EXPR), as sum(amount) is. "
            "To compute with the results, follow with add-field."
        )
    if call.func.id not in FUNCTIONS:
        raise UsageError(f"there is no aggregate {show(call.func.id)}. There are {', '.join(FUNCTIONS)}.")
    return call.func.id, [ast.get_source_segment(text, argument) or "" for argument in call.args]


def _percent(text: str, scope: Scope) -> Any:
    expression = Expression(text, scope)
    try:
        percent = expression({}, 0)
    except Rejected:
        percent = None
    if expression.touches or type(percent) not in NUMBERS or not 0 <= percent <= 100:
        raise UsageError(f"percentile takes a number from 0 to 100, not {text}.")
    return percent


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
