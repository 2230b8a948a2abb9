"""Which names in the code are fields. The text alone decides, never the data."""

import ast
import builtins
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from types import BuiltinMethodType
from typing import Any

from gratum_cli.engine import Scope
from gratum_cli.errors import UsageError
from gratum_cli.expressions import library
from gratum_cli.values import show, typed
from gratum_cli.values.decimals import parse_decimal, settle

_BARE_DATE = re.compile(r"(?<![\w.])(19|20)\d\d-[01]\d-[0-3]\d(?![\w.])")
_LITERALS = {"true": True, "false": False, "null": None}
_TAKE_FUNCTION_AT = {"map": 0, "filter": 0, "reduce": 0, "defaultdict": 0, "isinstance": 1, "issubclass": 1}
_SCOPES = (
    ast.FunctionDef | ast.ClassDef | ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
)


class Field(ast.expr):
    """Stands in the tree where a field is read."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self.path = path


class Null(ast.expr):
    """The word `null`: unlike Python's None, it makes a call on it null."""


def parse(text: str, mode: str) -> Any:
    if date := _BARE_DATE.search(re.sub(r"""'[^']*'|"[^"]*\"""", "", text)):
        raise UsageError(f'a date is text, so put it in quotes: "{date[0]}".')
    try:
        compile(text.strip(), "<code>", mode)  # finds what parsing alone does not, such as a stray `return`
        return _with_spellings(ast.parse(text.strip(), mode=mode), text.strip())
    except (SyntaxError, ValueError) as error:
        from gratum_cli.expressions import hints

        hint = hints.for_syntax(text, is_expression=mode == "eval")
        raise UsageError(f"{show(text)} is not Python: {getattr(error, 'msg', error)}.{hint}") from error


def _with_spellings(tree: ast.AST, text: str) -> ast.AST:
    """Python has made a float of each fraction in the code. `literal` gives the decimal that was typed."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and type(node.value) is float:
            digits = ""
            with suppress(IndexError, ValueError):  # Python 3.11 may misplace what is inside an f-string
                found = (ast.get_source_segment(text, node) or "").replace("_", "")
                digits = found if float(found) == node.value else ""
            vars(node)["number"] = typed(settle(parse_decimal(digits or repr(node.value))))
    return tree


def literal(node: ast.Constant) -> Any:
    return getattr(node, "number", node.value)


def bound_in(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that these statements or targets bind in their own scope."""
    names: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(name := getattr(node, "name", None), str):
            names.add(name)
        if isinstance(node, _SCOPES):
            names |= {inner.target.id for inner in ast.walk(node) if isinstance(inner, ast.NamedExpr)}
        else:
            names |= bound_in(ast.iter_child_nodes(node))
    return names


class Resolver(ast.NodeTransformer):
    """Replaces each read of a field by a `Field`, and records what the code uses."""

    def __init__(self, scope: Scope, bound: Collection[str] = ()) -> None:
        self.fields: dict[str, bool] = {}  # and whether some row must have it
        self.written: list[str] = []
        self.uses_row = self.uses_position = False
        self._writes_unseen = False  # it may have added fields that the text does not name
        self._variables, self._modules = scope.values, library.modules(scope)
        self._bound = set(bound)
        self._optional = False

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self._bound or not isinstance(node.ctx, ast.Load) or node.id == "var":
            return node
        if node.id in _LITERALS:
            return Null() if node.id == "null" else ast.Constant(_LITERALS[node.id])
        if node.id not in ("row", "NR"):
            return self._field(node.id)
        self.uses_row |= node.id == "row"
        self.uses_position |= node.id == "NR"
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        base, names = _chain(node)
        if not isinstance(base, ast.Name) or base.id in self._bound or not isinstance(node.ctx, ast.Load):
            return self.generic_visit(node)
        if base.id == "var" and names[0] not in self._variables:
            raise UsageError(f"var.{names[0]} has no value. Give --var {names[0]}=VALUE.")
        if base.id in self._modules or base.id == "var":
            return node
        if base.id in (*_LITERALS, "NR"):
            return self.generic_visit(node)
        return self._field(".".join(names if base.id == "row" else [base.id, *names]))

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if (name := self._row_key(node.value, node.slice)) is None:
            self._writes_unseen |= self._is_row(node.value) and isinstance(node.ctx, ast.Store)
            return self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            return self._field(name)
        if isinstance(node.ctx, ast.Del):
            self._field(name)
        self.written.append(name)
        self.uses_row |= "." in name
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        function = node.func
        name = getattr(function, "id", None) or getattr(function, "attr", None)
        if isinstance(function, ast.Attribute):
            if (
                name == "get"
                and len(node.args) == 1
                and (field := self._row_key(function.value, node.args[0]))
            ):
                return self._field(field, optional=True)
            if not self._is_library(function):
                function.value = self.visit(function.value)
        elif not self._is_function(function):
            if isinstance(function, ast.Name):
                from gratum_cli.expressions import hints

                raise UsageError(f"there is no function {function.id}(). {hints.for_function(function.id)}")
            node.func = self.visit(function)
        with self._allowing_absent(name in ("blank", "coalesce")):
            node.args = [
                self._function_or_value(argument)
                if _TAKE_FUNCTION_AT.get(name or "") == at
                else self.visit(argument)
                for at, argument in enumerate(node.args)
            ]
        for keyword in node.keywords:
            passes_function = keyword.arg == "key" and name in ("sorted", "min", "max", "sort", "groupby")
            keyword.value = (self._function_or_value if passes_function else self.visit)(keyword.value)
        updates_row = name in ("update", "setdefault") and self._is_row(getattr(function, "value", function))
        passes_row = name in self._bound and name != "emit" and any(map(self._is_row, node.args))
        self._writes_unseen |= updates_row or passes_row
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if isinstance(node.left, ast.Call) and getattr(node.left.func, "id", None) == "type":
            node.left = self.visit(node.left)
            node.comparators = list(map(self._function_or_value, node.comparators))
            return node
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        node.value = self.visit(node.value)  # before the targets, which it cannot see yet
        node.targets = list(map(self.visit, node.targets))
        if "row" in bound_in(node.targets) and getattr(node.value, "value", 0) is not None:
            self.uses_row = self._writes_unseen = self.uses_row or not isinstance(node.value, Null)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        target = node.target
        if isinstance(target, ast.Subscript) and (name := self._row_key(target.value, target.slice)):
            self._field(name)
        self.generic_visit(node)
        if self._is_row(target):
            self.uses_row = self._writes_unseen = True
        return node

    def visit_Raise(self, node: ast.Raise) -> ast.stmt:
        node.exc = node.exc and self._function_or_value(node.exc)
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        node.type = node.type and self._function_or_value(node.type)
        node.body = list(map(self.visit, node.body))
        return node

    def visit_Lambda(self, node: ast.Lambda | ast.FunctionDef) -> ast.AST:
        node.args.defaults = list(map(self.visit, node.args.defaults))
        body = node.body if isinstance(node.body, list) else [node.body]
        with self._binding(bound_in([node.args, *body])):
            visited = list(map(self.visit, body))
        node.body = visited if isinstance(node.body, list) else visited[0]
        return node

    visit_FunctionDef = visit_Lambda

    def visit_ListComp(self, node: Any) -> ast.AST:
        first = node.generators[0]
        outer, first.iter = self.visit(first.iter), ast.Constant(None)
        with self._binding(bound_in(generator.target for generator in node.generators)):
            self.generic_visit(node)
        first.iter = outer
        return node  # type: ignore[no-any-return]

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def _field(self, path: str, optional: bool = False) -> Field:
        # After the code has written to the row, the field may be of its own making.
        made = path in self.written or self._writes_unseen
        self.fields[path] = self.fields.get(path, False) or not (optional or self._optional or made)
        return Field(path)

    def _row_key(self, owner: ast.expr, key: ast.expr) -> str | None:
        is_row = self._is_row(owner)
        return key.value if is_row and isinstance(key, ast.Constant) and isinstance(key.value, str) else None

    def _is_row(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id == "row" and "row" not in self._bound

    def _is_function(self, node: ast.expr) -> bool:
        known = (self._bound, self._modules, library.FUNCTIONS, vars(builtins))
        return isinstance(node, ast.Name) and any(node.id in names for names in known)

    def _is_library(self, function: ast.Attribute) -> bool:
        """`math.floor`, `dict.fromkeys` or `date.today`, as against a method of a field called `date`."""
        name = getattr(function.value, "id", "")
        owner = library.FUNCTIONS.get(name) or getattr(builtins, name, None)
        made_by_class = isinstance(getattr(owner, function.attr, None), BuiltinMethodType)
        on_its_own = function.attr in getattr(owner, "__dict__", ()) and not isinstance(owner, type)
        return name in self._modules or (owner is not None and (made_by_class or on_its_own))

    def _function_or_value(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Tuple | ast.List):
            node.elts = list(map(self._function_or_value, node.elts))
        elif isinstance(node, ast.BinOp):
            node.left, node.right = self._function_or_value(node.left), self._function_or_value(node.right)
        elif not self._is_function(_chain(node)[0]):
            return self.visit(node)  # type: ignore[no-any-return]
        return node

    @contextmanager
    def _binding(self, names: set[str]) -> Iterator[None]:
        before, self._bound = self._bound, self._bound | names
        yield
        self._bound = before

    @contextmanager
    def _allowing_absent(self, allowed: bool) -> Iterator[None]:
        before, self._optional = self._optional, self._optional or allowed
        yield
        self._optional = before


def _chain(node: ast.expr) -> tuple[ast.expr, list[str]]:
    """`a.b.c` as `a` and the names after it."""
    names: list[str] = []
    while isinstance(node, ast.Attribute):
        names.insert(0, node.attr)
        node = node.value
    return node, names
