"""Plain arithmetic and comparisons on whole columns, with no Python object for a row.

It only saves time. Any other code, and any batch in which some row would raise, is left to the loop.
"""

import ast
from contextlib import suppress
from functools import reduce
from itertools import repeat
from operator import and_, or_
from typing import Any

from gratum_cli.engine import Batch, Column
from gratum_cli.engine.batches.column import Unpacked
from gratum_cli.engine.batches.vectors import kernels
from gratum_cli.engine.batches.vectors.kernels import Truths, Unsupported
from gratum_cli.engine.batches.vectors.numeric import Numbers
from gratum_cli.expressions.names import Field, literal

_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*"}
_ORDERS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


def test(tree: ast.expr, batch: Batch) -> bytes | None:
    with suppress(Unsupported):
        return bytes(_truths(tree, batch).data)
    return None


def evaluate(tree: ast.expr, batch: Batch) -> Column | None:
    try:
        numbers = _numbers(tree, batch)
    except Unsupported:
        return None
    if not (batch.has_header and batch.in_arrow(batch.names())):
        return Unpacked(numbers.json(), b"\1" * len(batch))
    from gratum_cli.engine.batches.arrow.columns import NumberColumn

    return NumberColumn(numbers)


def _numbers(node: ast.expr, batch: Batch) -> Numbers:
    match node:
        case Field(path=path):
            return kernels.numbers_of(batch.column(path))
        case ast.Constant(value=int() | float() as value) if type(value) is not bool:
            return kernels.constant(str(literal(node)), len(batch))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return kernels.negated(_numbers(operand, batch))
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _ARITHMETIC:
            return kernels.computed(_numbers(left, batch), _ARITHMETIC[type(sign)], _numbers(right, batch))
    raise Unsupported


def _truths(node: ast.expr, batch: Batch) -> Truths:
    match node:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return ~_truths(operand, batch)
        case ast.BoolOp(op=sign, values=values):
            combine = and_ if isinstance(sign, ast.And) else or_
            return reduce(combine, map(_truths, values, repeat(batch)))
        case ast.Compare(left=left, ops=signs, comparators=rights):
            return reduce(and_, map(_compared, [left, *rights], signs, rights, repeat(batch)))
    raise Unsupported


def _compared(left: ast.expr, sign: ast.cmpop, right: ast.expr, batch: Batch) -> Truths:
    if type(sign) in _ORDERS:
        return kernels.ordered(_numbers(left, batch), _ORDERS[type(sign)], _numbers(right, batch))
    if isinstance(sign, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Tuple | ast.Set):
        found = _among(left, right.elts, batch)
    elif isinstance(sign, ast.Eq | ast.NotEq):
        found = _among(left, [right], batch)
    else:
        raise Unsupported
    return ~found if isinstance(sign, ast.NotIn | ast.NotEq) else found


def _among(node: ast.expr, choices: list[ast.expr], batch: Batch) -> Truths:
    """Only text among texts, where keys have no rules of their own."""
    texts: list[Any] = [choice.value for choice in choices if isinstance(choice, ast.Constant)]
    if not isinstance(node, Field) or list(map(type, texts)) != [str] * len(choices):
        raise Unsupported
    if not (column := batch.column(node.path)).in_arrow:
        raise Unsupported
    from gratum_cli.engine.batches.arrow.searching import among

    return among(column, texts)
