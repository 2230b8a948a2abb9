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

from gratum_cli.engine import Batch, Column
from gratum_cli.engine.batches.arrow.arrays import mask_of, strings
from gratum_cli.engine.batches.arrow.columns import NumberColumn, TextColumn
from gratum_cli.engine.batches.arrow.numeric import MAX_WRITTEN_SCALE, Numbers
from gratum_cli.expressions.names import Field, literal

Result = TypeVar("Result")
_SUMS = {ast.Add: pc.add, ast.Sub: pc.subtract}
_ORDER = {ast.Lt: pc.less, ast.LtE: pc.less_equal, ast.Gt: pc.greater, ast.GtE: pc.greater_equal}


class _LeftToTheLoop(Exception):
    pass


def test(tree: ast.expr, batch: Batch) -> bytes | None:
    return _attempt(lambda: mask_of(_truths(tree, batch)))


def evaluate(tree: ast.expr, batch: Batch) -> Column | None:
    numbers = _attempt(lambda: _numbers(tree, batch))
    return NumberColumn(numbers) if numbers and numbers.scale <= MAX_WRITTEN_SCALE else None


def _attempt(compute: Callable[[], Result]) -> Result | None:
    try:
        return compute()
    except _LeftToTheLoop:
        return None


def _numbers(node: ast.expr, batch: Batch) -> Numbers:
    found = None
    match node:
        case Field(path=path):
            found = batch.column(path).numbers
        case ast.Constant(value=int() | float()) if one := Numbers.parse(strings([str(literal(node))])):
            found = one._replace(units=pa.repeat(one.units[0], len(batch)))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            found = _numbers(operand, batch)
            found = found._replace(units=pc.negate(found.units))
        case ast.BinOp(op=ast.Add() | ast.Sub() as sign):
            left, right = _aligned(node.left, node.right, batch)
            places = pc.max_element_wise(left.places, right.places, skip_nulls=False)
            found = _result(_SUMS[type(sign)](left.units, right.units), left.scale, places)
        case ast.BinOp(op=ast.Mult()):
            left, right = _numbers(node.left, batch), _numbers(node.right, batch)
            places = pc.add(left.places, right.places)
            found = _result(pc.multiply(left.units, right.units), left.scale + right.scale, places)
    if not found:
        raise _LeftToTheLoop
    return found


def _result(units: Any, scale: int, places: Any) -> Numbers | None:
    if units.null_count and not isinstance(places, pa.Scalar):  # a null has no places
        places = pc.if_else(units.is_valid(), places, units)
    return Numbers.checked(units, scale, places)


def _aligned(left: ast.expr, right: ast.expr, batch: Batch) -> tuple[Numbers, Numbers]:
    """Both in the same units."""
    both = _numbers(left, batch), _numbers(right, batch)
    first, second = (numbers.rescaled(max(both[0].scale, both[1].scale)) for numbers in both)
    if not (first and second):
        raise _LeftToTheLoop
    return first, second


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
        order = _ORDER[type(sign)](*(numbers.units for numbers in _aligned(left, right, batch)))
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
