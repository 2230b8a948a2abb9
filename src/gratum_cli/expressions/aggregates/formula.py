"""An expression around calls that need many rows, such as `max(t) - min(t)`."""

import ast
import builtins
import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from gratum_cli.engine import Batch, Column, Rejections, Scope, Table
from gratum_cli.errors import UsageError
from gratum_cli.expressions import library
from gratum_cli.expressions.expression import Expression
from gratum_cli.expressions.names import bound_in, literal, parse
from gratum_cli.values import Row

_STAR = re.compile(r"""("[^"]*"|'[^']*')|\bcount\(\*\)""")  # SQL's spelling, outside of quotes
PYTHONS_TOO = ("sum", "min", "max", "list")


class Call(NamedTuple):
    function: str
    arguments: list[str]

    @property
    def text(self) -> str:
        return f"{self.function}({', '.join(self.arguments)})"


class Formula:
    """`calls` are its outermost calls of these `functions`, by their text. Its user works out their results.

    `expression` is the rest, which reads each of those results as a field. `needs` and `touches` are its
    other fields.
    """

    def __init__(self, text: str, scope: Scope, functions: Collection[str]) -> None:
        self.text, self.scope = text.strip(), scope
        tree = parse(_STAR.sub(lambda found: found[1] or "count()", text), "eval")
        finder = _Finder(tree, functions)
        self.expression = Expression(ast.unparse(finder.visit(_Spelling().visit(tree))), scope)
        self.calls = finder.calls
        self.needs = [field for field in self.expression.needs if field not in self.calls]
        self.touches = [field for field in self.expression.touches if field not in self.calls]

    def evaluate(self, batch: Batch, results: Mapping[str, Column | list[Any]]) -> tuple[Column, Rejections]:
        """As `Expression.evaluate`, given a column for each call. A column may also stand for a field."""
        return self.expression.evaluate(_Beside(batch, results))


class _Beside(Table):
    """Columns to compute with, which `row` does not show."""

    def __init__(self, batch: Batch, columns: Mapping[str, Column | list[Any]]) -> None:
        super().__init__(columns, batch.numbers)
        self._batch = batch

    def named(self, name: str) -> Column:
        return self._columns.get(name) or self._batch.named(name)

    def column(self, field: str) -> Column:
        return self._columns.get(field) or super().column(field)

    def rows(self, movable: bool = False) -> list[Row]:
        return self._batch.rows(movable)


class _Spelling(ast.NodeTransformer):
    """Makes `ast.unparse` write a fraction as it was typed, not as a float."""

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return ast.Name(str(literal(node)), ast.Load()) if type(node.value) is float else node


class _Finder(ast.NodeTransformer):
    """Puts `row["sum(x)"]` in the place of `sum(x)`."""

    def __init__(self, tree: ast.AST, functions: Collection[str]) -> None:
        self.calls: dict[str, Call] = {}
        self._functions = functions
        self._is_outermost = "sum" in functions  # inside an aggregate, sum is Python's
        nodes = list(ast.walk(tree))
        self._bound = bound_in(node for node in nodes if isinstance(node, ast.Name | ast.arg))
        self._texts = {node.value for node in nodes if isinstance(node, ast.Constant)}

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        """`mean(x) * 100` must know that it has a quotient, or it would give more digits than mean has."""
        if isinstance(node.op, ast.Mult) and self._is_outermost:
            node.left, node.right = map(_mean_as_quotient, (node.left, node.right))
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        function = getattr(node.func, "id", None)
        if (
            function is None
            or function in self._bound
            or (function in PYTHONS_TOO and self._is_pythons(node))
        ):
            return self.generic_visit(node)
        if function not in self._functions:
            if self._is_outermost and function not in library.FUNCTIONS and not hasattr(builtins, function):
                known = ", ".join(self._functions)
                raise UsageError(f"there is no function {function}(). Beside Python's, there are {known}.")
            return self.generic_visit(node)
        if node.keywords:
            raise UsageError(f"{function}() takes its arguments in order. Leave out {node.keywords[0].arg}=.")
        call = Call(function, list(map(ast.unparse, node.args)))
        name = call.text
        while name in self._texts:  # the code may also read a real field of that name
            name += " "
        self.calls[name] = call
        return ast.Subscript(ast.Name("row", ast.Load()), ast.Constant(name), ast.Load())

    def _is_pythons(self, node: ast.Call) -> bool:
        """As in `max(a, b)`, `sum(n for n in sizes)` and `[max(pair) for pair in pairs]`."""
        if len(node.args) != 1 or node.keywords:
            return bool(node.args)
        inner = list(ast.walk(node))
        outer = self._bound - bound_in(part for part in inner if isinstance(part, ast.Name | ast.arg))
        return isinstance(node.args[0], ast.GeneratorExp) or any(
            isinstance(part, ast.Name) and part.id in outer for part in inner
        )


def _mean_as_quotient(node: ast.expr) -> ast.expr:
    match node:
        case ast.Call(func=ast.Name(id="mean"), args=[argument], keywords=[]):
            if not isinstance(argument, ast.GeneratorExp):
                total, count = (
                    ast.Call(ast.Name(name, ast.Load()), [argument], []) for name in ("sum", "count")
                )
                return ast.BinOp(total, ast.Div(), count)
    return node
