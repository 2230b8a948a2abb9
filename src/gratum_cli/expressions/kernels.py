"""Plain arithmetic and comparisons on whole columns that are in Arrow, with no Python object for a row.

It only saves time. Any other code, and any batch in which some row would raise, is left to the loop.
"""

import ast
from collections.abc import Callable
from functools import reduce
from itertools import repeat
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches import Batch, Column
from gratum_cli.engine.batches.arrow.arrays import float_scalar, mask_of, strings
from gratum_cli.engine.batches.arrow.columns import NumberColumn, TextColumn
from gratum_cli.engine.batches.arrow.numbers import EXACT, Numbers
from gratum_cli.expressions.names import Field

Result = TypeVar("Result")
_ARITHMETIC = {ast.Add: pc.add, ast.Sub: pc.subtract, ast.Mult: pc.multiply, ast.Div: pc.divide_checked}
_ORDER = {ast.Lt: pc.less, ast.LtE: pc.less_equal, ast.Gt: pc.greater, ast.GtE: pc.greater_equal}


class _LeftToTheLoop(Exception):
    pass


def test(tree: ast.expr, batch: Batch) -> bytes | None:
    return _attempt(lambda: mask_of(_truths(tree, batch)))


def evaluate(tree: ast.expr, batch: Batch) -> Column | None:
    return _attempt(lambda: NumberColumn(_numbers(tree, batch)))


def _attempt(compute: Callable[[], Result]) -> Result | None:
    try:
        return compute()
    except (_LeftToTheLoop, pa.ArrowInvalid):  # the latter for a division by zero
        return None


def _numbers(node: ast.expr, batch: Batch) -> Numbers:
    found = None
    match node:
        case Field(path=path):
            found = batch.column(path).numbers
        case ast.Constant(value=int() | float() as value) if type(value) is not bool and value < EXACT:
            found = Numbers(pa.repeat(float_scalar(value), len(batch)), type(value) is int)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            floats, whole = _numbers(operand, batch)
            found = Numbers.checked(pc.negate(floats), whole)
        case ast.BinOp(op=sign) if type(sign) in _ARITHMETIC:
            left, right = _numbers(node.left, batch), _numbers(node.right, batch)
            whole = not isinstance(sign, ast.Div) and _both(left.whole, right.whole)
            found = Numbers.checked(_ARITHMETIC[type(sign)](left.floats, right.floats), whole)
    if not found:
        raise _LeftToTheLoop
    return found


def _both(left: Any, right: Any) -> Any:
    if isinstance(left, bool):
        return left and right
    return (right and left) if isinstance(right, bool) else pc.and_(left, right)


def _truths(node: ast.expr, batch: Batch) -> Any:
    match node:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return pc.invert(_truths(operand, batch))
        case ast.BoolOp(op=sign, values=values):
            return reduce(
                pc.and_ if isinstance(sign, ast.And) else pc.or_, map(_truths, values, repeat(batch))
            )
        case ast.Compare(left=left, ops=signs, comparators=rights):
            return reduce(pc.and_, map(_compared, [left, *rights], signs, rights, repeat(batch)))
    raise _LeftToTheLoop


def _compared(left: ast.expr, sign: ast.cmpop, right: ast.expr, batch: Batch) -> Any:
    if type(sign) in _ORDER:
        order = _ORDER[type(sign)](_numbers(left, batch).floats, _numbers(right, batch).floats)
        return pc.and_kleene(order, order.is_valid())
    if isinstance(sign, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Tuple | ast.Set):
        found = _among(left, right.elts, batch)
    elif isinstance(sign, ast.Eq | ast.NotEq):
        found = _among(left, [right], batch)
    else:
        raise _LeftToTheLoop
    return pc.invert(found) if isinstance(sign, ast.NotIn | ast.NotEq) else found


def _among(node: ast.expr, choices: list[ast.expr], batch: Batch) -> Any:
    """Only text among texts, where keys have no rules of their own."""
    texts: list[Any] = [choice.value for choice in choices if isinstance(choice, ast.Constant)]
    column = batch.column(node.path) if isinstance(node, Field) else None
    if not isinstance(column, TextColumn) or list(map(type, texts)) != [str] * len(choices):
        raise _LeftToTheLoop
    return pc.is_in(column.array, strings(texts))
