"""Python's operations, with the rules for null and for numbers that are text."""

import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal, InvalidOperation
from functools import cmp_to_key
from typing import Any

from gratum_cli.expressions.arithmetic import NUMERIC, ON_DECIMALS, Binary, comparable, exactly, on_number
from gratum_cli.expressions.times import is_iso, timestamp
from gratum_cli.values import (
    MAX_DIGITS,
    NUMBERS,
    SCALARS,
    Number,
    Row,
    fields,
    is_plain_number,
    key,
    show,
    spelled,
    to_number,
    to_text,
)
from gratum_cli.values.decimals import settle, to_decimal

_PLAIN_NUMBERS = frozenset({int, float})
_padding = re.compile(r"(?s)(?:(?:(\D)|\d)?[<>=^])?[-+ ]?z?#?(\d*)").match
_PERCENT_FORM = r"%(?:\(([^()]*)\))?([-+ 0#]*)(\d*)(?:\.(\d*))?[hlL]?(.)"


class OperandError(TypeError):
    """An operand of the wrong sort. Whoever knows the row can name the field that held it."""

    def __init__(self, value: Any, problem: str) -> None:
        super().__init__(f"{show(value)} {problem}")
        self.value, self.problem = value, problem


def number(value: Any) -> Any:
    """An operand where a number is needed."""
    if type(value) is not str:
        return value
    found = to_number(value)
    if found is None and value:
        raise OperandError(value, "is not a number")
    return found


def _alike(left: Any, right: Any) -> tuple[Any, Any]:
    """Two operands in types that Python can combine."""
    if type(left) is str or type(right) is str:
        if hasattr(left, "fromisoformat"):
            return left, left.fromisoformat(right) if right else None
        if hasattr(right, "fromisoformat"):
            return right.fromisoformat(left) if left else None, right
        return number(left), number(right)
    return left, right


def arithmetic(operation: Binary, settled: bool = False) -> Binary:
    """It may give a Decimal, unless `settled`."""

    def on_others(left: Any, right: Any) -> Any:
        if left is None or right is None:
            return None
        if operation is operator.sub and type(left) is str is type(right) and (is_iso(left) or is_iso(right)):
            left, right = timestamp(left), timestamp(right)
        left, right = _alike(left, right)
        return None if left is None or right is None else on_alike(left, right)

    on_alike = exactly(operation, lambda left, right: operation(settle(left), settle(right)), settled)
    return exactly(operation, on_others, settled)


def ordering(operation: Binary) -> Binary:
    def apply(left: Any, right: Any) -> Any:
        if left is None or right is None:
            return False
        if type(left) in _PLAIN_NUMBERS and type(right) in _PLAIN_NUMBERS:
            return operation(left, right)
        if type(left) not in NUMERIC or type(right) not in NUMERIC:
            if type(left) is str is type(right) and not _both_numeric(left, right):
                return operation(left, right)
            left, right = _alike(left, right)
            if left is None or right is None:
                return False
        return operation(*comparable(left, right))

    return apply


def _both_numeric(left: str, right: str) -> bool:
    return bool(left or right) and all(not text or is_plain_number(text) for text in (left, right))


_sum = arithmetic(operator.add)


def add(left: Any, right: Any) -> Any:
    if type(left) is str is type(right):
        return left + right
    try:
        return _sum(left, right)
    except OperandError as error:
        hint = 'To join it with one, write an f-string: f"{a}-{b}"'
        raise OperandError(error.value, f"{error.problem}. {hint}") from error


def add_fields(left: Any, right: Any) -> Any:
    if type(left) is str is type(right) and is_plain_number(left) and is_plain_number(right):
        raise OperandError(
            left, f"and {show(right)} are both text, so + could add or join them: use Decimal() or str()"
        )
    return add(left, right)


def on_literal(operation: Binary) -> Binary:
    """`"-" * n` and `"%05d" % n`, where the text is the user's own."""
    return lambda text, other: None if other is None else operation(text, other)


def augment(operation: Binary, target: Any, value: Any) -> Any:
    """`total += x`, where a null would wipe out what has been gathered."""
    if type(target) is list and operation in (add, add_fields) and value is not None:
        target += value
        return target
    result = operation(target, value)
    if result is None:
        raise OperandError(
            value if target is not None else None, "cannot be part of a running value: use coalesce()"
        )
    return settle(result)


def unary(operation: Callable[[Any], Any]) -> Callable[[Any], Any]:
    exact = on_number(operation, ON_DECIMALS.get(operation, operation))
    return lambda value: None if (operand := number(value)) is None else exact(operand)


def extreme(choose: Callable[..., Any]) -> Callable[..., Any]:
    """min or max, by the same rules as `<`."""
    less = ordering(operator.lt)
    rank = cmp_to_key(lambda left, right: -1 if less(left, right) else int(less(right, left)))

    def apply(*values: Any, **named: Any) -> Any:
        items = list(values[0]) if len(values) == 1 else values
        return None if None in items else choose(items, key=rank, **named)

    return apply


def equal(left: Any, right: Any) -> bool:
    kinds = type(left), type(right)
    if kinds[0] in _PLAIN_NUMBERS and kinds[1] in _PLAIN_NUMBERS:
        return bool(left == right)
    if Number in kinds and str in kinds:
        digits, text = (left, right) if kinds[0] is Number else (right, left)
        return bool(text == digits.text or (not hasattr(digits, "is_typed") and text == key(digits)))
    if float in kinds and (Number in kinds or Decimal in kinds):
        return bool(settle(left) == settle(right))
    if kinds[0] is kinds[1] and kinds[0] not in (list, dict, Number):
        return bool(left == right)
    if left is None or right is None:
        return False
    try:
        return key(left) == key(right)
    except TypeError:  # no JSON value, such as a type or a match
        return bool(left == right)


def contains(item: Any, container: Any) -> bool:
    if container is None:
        return False
    if type(container) is str:
        return item is not None and to_text(item) in container
    if type(container) in NUMBERS:
        return contains(item, to_text(container))
    if isinstance(container, dict | set | frozenset) and type(item) in SCALARS - {bool}:
        twin = to_number(item) if type(item) is str else key(item)
        return item in container or (twin is not None and twin in container and equal(item, twin))
    if isinstance(container, range):
        return (to_number(item) if type(item) is str else item) in container
    return (
        any(equal(item, member) for member in container)
        if hasattr(container, "__iter__")
        else item in container
    )


def attribute(owner: Any, name: str) -> Any:
    if type(owner) is dict:
        return owner.get(name)
    return None if owner is None else getattr(owner, name)


def index(owner: Any, at: Any) -> Any:
    if type(owner) is dict:
        if at in owner or type(at) not in NUMBERS:
            return owner.get(at)
        return owner.get(str(at) if hasattr(at, "is_typed") or str(at) in owner else key(at))
    return None if owner is None or at is None else owner[at]


class ByPath:
    """A row in which `row["user.id"] = …` reaches into the nested object."""

    def __init__(self, row: Row) -> None:
        self._row = row

    def __getitem__(self, path: str) -> Any:
        return fields.get(self._row, path)

    def __setitem__(self, path: str, value: Any) -> None:
        fields.put(self._row, path, value)

    def __delitem__(self, path: str) -> None:
        fields.delete([self._row], [path])


def call(function: Any, /, *arguments: Any, **named: Any) -> Any:
    if None in arguments or (named and None in named.values()):
        return None
    return function(*arguments, **named)


def call_numeric(function: Any, first: Any, /, *others: Any, **named: Any) -> Any:
    """round(), int(), math.sqrt() and the like. Text that is no plain number is left for them to judge."""
    if type(first) is str and not (others and function is int):
        first = None if first == "" else first if (found := to_number(first)) is None else found
    return call(function, first, *others, **named)


def method(owner: Any, name: str, /, *arguments: Any, **named: Any) -> Any:
    if owner is None:
        return None
    if isinstance(owner, list | dict | set):
        return getattr(owner, name)(*arguments, **named)
    if type(owner) in NUMBERS and not hasattr(owner, name) and hasattr(Decimal, name):  # such as quantize
        owner, arguments = Decimal(to_decimal(owner)), tuple(map(to_decimal, arguments))
    elif type(owner) is str and name != "format":
        arguments = tuple(str(value) if hasattr(value, "is_typed") else value for value in arguments)
    return call(getattr(owner, name), *arguments, **named)


NUMBER_FORMS = tuple("deEfFgG%,_")
ZERO_PADDED = re.compile("0[0-9]+")


def fixed_point(places: int, form: str) -> Callable[[Decimal | int], str]:
    """What `formatted` does with a form such as `8.2f`, in a fifth of the time."""
    unit, quantize = Decimal(1).scaleb(-places), Context(MAX_DIGITS, ROUND_HALF_UP).quantize

    def show_fixed(value: Decimal | int) -> str:
        try:
            return format(quantize(value, unit), form)
        except InvalidOperation:
            return formatted(spelled(str(value)), -1, form)

    return show_fixed


def formatted(value: Any, conversion: int, form: str) -> str:
    if value is None:
        fill, width = _padding(form).groups()  # type: ignore[union-attr]
        return (fill or " ") * int(width or 0)
    if conversion > 0:
        value = {"r": str if type(value) is Number else repr, "s": str, "a": ascii}[chr(conversion)](value)
    elif type(value) is str and form.endswith(NUMBER_FORMS):
        return formatted(number(value), conversion, form)
    elif type(value) is str and ZERO_PADDED.fullmatch(form):  # Python would make "200" of "2"
        return value.zfill(int(form)) if value else formatted(None, conversion, form)
    elif type(value) is int and form.endswith(("f", "F", "%")):  # which Python would make a float of
        value = spelled(str(value))
    return format(value, form)


def percent(template: str, values: Any) -> str:
    """`template % values`, in which `%.2f` shows a decimal as an f-string does."""
    values = settle(values)
    as_floats: str = template % values  # which raises if the two do not fit
    forms = [found[5] for found in re.finditer(_PERCENT_FORM, template)]
    if "f" not in forms or not all(form.isalpha() or form == "%" for form in forms):  # such as %*d
        return as_floats
    in_turn = iter(values if type(values) is tuple else [values])

    def shown(found: re.Match[str]) -> str:
        name, flags, width, places, form = found.groups()
        if form == "%":
            return form
        value = next(in_turn) if name is None else values[name]
        if form != "f" or type(value) not in (int, Number):
            return str(found[0] % ((value,) if name is None else values))
        sign = "+" if "+" in flags else " " * (" " in flags)
        layout = f"<{sign}" if "-" in flags else sign + "0" * ("0" in flags)
        return formatted(value, -1, f"{layout}{width}.{6 if places is None else places or 0}f")

    return re.sub(_PERCENT_FORM, shown, template)
