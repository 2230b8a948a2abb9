"""When a comparison may go by floats. Rounding keeps the order, so only a tie can hide a difference."""

import ast
from collections import Counter, defaultdict

from gratum_cli.engine import Column, Selection, floats_are_exact
from gratum_cli.expressions.names import Field


def limits_of(tree: ast.expr) -> dict[str, set[float]]:
    """For each field that is only ever compared with typed numbers, as in amount > 500, those numbers."""
    limits, other_uses = defaultdict[str, set[float]](set), Counter[str]()
    for node in ast.walk(tree):
        match node:
            case Field(path=path):
                other_uses[path] += 1
            case ast.Compare(Field(path=path), _, [ast.Constant(int() | float() as limit)]):
                if abs(limit) < 2**53:
                    limits[path].add(float(limit))
                    other_uses[path] -= 1
    return {path: found for path, found in limits.items() if not other_uses[path]}


def floats_will_do(column: Column, limits: set[float] | None) -> bool:
    """For a column of numbers and nulls. With limits, few of its spellings need be looked up, or none."""
    if not limits:
        return floats_are_exact(column)
    if not any(limit in column.values for limit in limits):
        return True
    return floats_are_exact(column.select(Selection(mask=bytes(map(limits.__contains__, column.values)))))
