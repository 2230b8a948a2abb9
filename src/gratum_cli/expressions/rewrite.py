"""Turns each operation into its careful form, unless the kinds of its operands prove the plain one right.

Waiting for an exception would be unsound: `"3" * 2` and `f"{None}"` do not raise.
"""

import ast
import operator
from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from gratum_cli.engine.keys import key
from gratum_cli.engine.values import is_plain_number
from gratum_cli.expressions import library, operations
from gratum_cli.expressions.names import Field, Null


class Kind(Enum):
    NUMBER = auto()
    TEXT = auto()
    OTHER = auto()  # anything but null
    UNKNOWN = auto()


NUMBER, TEXT, OTHER, UNKNOWN = Kind

_ARITHMETIC: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.MatMult: operator.matmul,
}
_UNARY: dict[type, Any] = {ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert}
_ORDER: dict[type, Any] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_TAKE_NULL = {"blank", "coalesce", "bool", "isinstance", "type", "print", "reject", "emit"}
_ON_NUMBERS = {"abs", "round", "int", "float", "divmod", "pow", "Decimal"}
_RESULTS = {"len": NUMBER, "int": NUMBER, "float": NUMBER, "str": TEXT, "bool": OTHER, "blank": OTHER}
_TEXT_METHODS = {"upper", "lower", "title", "casefold", "strip", "lstrip", "rstrip", "replace", "zfill"}
_NEVER_NULL = ast.List | ast.Tuple | ast.Set | ast.Dict | ast.Lambda | ast.Slice
_COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def kind_of(node: ast.AST) -> Kind:
    if isinstance(node, ast.Constant):
        kinds = {int: NUMBER, float: NUMBER, str: TEXT}
        return kinds.get(type(node.value), OTHER)  # a typed None, as in split(None, 1), is meant
    return OTHER if isinstance(node, _NEVER_NULL | _COMPREHENSIONS) else getattr(node, "sort", UNKNOWN)


def known(node: Any, kind: Kind) -> Any:
    node.sort = kind
    return node


class Rewriter(ast.NodeTransformer):
    def __init__(self, namespace: dict[str, Any], read_field: Callable[[str], ast.expr]) -> None:
        self._namespace, self._read_field = namespace, read_field

    def helper(self, value: Any) -> ast.Name:
        name = f"_helper{len(self._namespace)}"
        self._namespace[name] = value
        return ast.Name(name, ast.Load())

    def careful(self, function: Any, *operands: ast.expr, kind: Kind = UNKNOWN, named: Any = ()) -> Any:
        return known(ast.Call(self.helper(function), list(operands), list(named)), kind)

    def visit_Field(self, node: Field) -> ast.expr:
        return self._read_field(node.path)

    def visit_Null(self, node: Null) -> ast.expr:
        return self.helper(None)

    def visit_Name(self, node: ast.Name) -> Any:
        return known(node, NUMBER) if node.id == "NR" else node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        node.guard = node.guard and self.visit(node.guard)
        node.body = list(map(self.visit, node.body))
        return node

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        careful = self._arithmetic(node.op, node.left, node.right)
        self.generic_visit(node)
        kinds = {kind_of(node.left), kind_of(node.right)}
        if kinds == {NUMBER} and not isinstance(node.op, ast.Pow):  # a power may be complex
            return known(node, NUMBER)
        if kinds == {TEXT} and careful is operations.add:
            return known(node, TEXT)
        return node if kinds == {NUMBER} else self.careful(careful, node.left, node.right)

    def _arithmetic(self, sign: ast.operator, left: ast.expr, right: ast.expr) -> Any:
        if isinstance(sign, ast.Add):
            both_fields = _is_field(left) and _is_field(right)
            return operations.add_fields if both_fields else operations.add
        if isinstance(sign, ast.Mult | ast.Mod) and _is_words(left):
            return operations.on_literal(_ARITHMETIC[type(sign)])
        return operations.arithmetic(_ARITHMETIC[type(sign)])

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        target: Any = node.target
        is_field = isinstance(target, ast.Subscript) and getattr(target.value, "id", None) == "row"
        operation = self.helper(self._arithmetic(node.op, Field("") if is_field else target, node.value))
        self.generic_visit(node)
        if isinstance(target, ast.Name):
            current = ast.Name(target.id, ast.Load())
            return ast.Assign([target], self.careful(operations.augment, operation, current, node.value))
        at = target.slice if isinstance(target, ast.Subscript) else ast.Constant(target.attr)
        store = _augment_item if isinstance(target, ast.Subscript) else _augment_attribute
        return ast.Expr(self.careful(store, operation, target.value, at, node.value))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        self.generic_visit(node)
        if isinstance(node.op, ast.Not):
            return known(node, OTHER)
        if kind_of(node.operand) is NUMBER:
            return known(node, NUMBER)
        return self.careful(operations.unary(_UNARY[type(node.op)]), node.operand)

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        self.generic_visit(node)
        return known(
            node, kind_of(node.body) if kind_of(node.body) is kind_of(node.orelse) is not OTHER else UNKNOWN
        )

    def visit_Compare(self, node: ast.Compare) -> Any:
        self.generic_visit(node)
        return self._chain(node.left, node.ops, node.comparators)

    def _chain(self, left: ast.expr, signs: list[ast.cmpop], rights: list[ast.expr]) -> Any:
        if len(signs) == 1:
            return known(self._compare(left, signs[0], rights[0]), OTHER)
        shared, middle = rights[0], f"_middle{len(signs)}"
        if not isinstance(shared, ast.Name | ast.Constant):  # it must be evaluated only once
            shared = known(ast.Name(middle, ast.Load()), kind_of(shared))
        both = ast.BoolOp(
            ast.And(), [self._compare(left, signs[0], shared), self._chain(shared, signs[1:], rights[1:])]
        )
        if shared is rights[0]:
            return both
        parameters = ast.arguments([], [ast.arg(middle)], None, [], [], None, [])
        return ast.Call(ast.Lambda(parameters, both), [rights[0]], [])

    def _compare(self, left: ast.expr, sign: ast.cmpop, right: ast.expr) -> Any:
        plain = ast.Compare(left, [sign], [right])
        kinds = {kind_of(left), kind_of(right)}
        if isinstance(sign, ast.Is | ast.IsNot):
            return plain
        if type(sign) in _ORDER:
            as_text = kinds == {TEXT} and (_is_words(left) or _is_words(right))
            careful = operations.ordering(_ORDER[type(sign)])
            return plain if as_text or kinds == {NUMBER} else self.careful(careful, left, right)
        if kinds == {TEXT} or (kinds == {NUMBER} and isinstance(sign, ast.Eq | ast.NotEq)):
            return plain
        if isinstance(sign, ast.Eq | ast.NotEq):
            test = self.careful(operations.equal, left, right)
        elif isinstance(right, ast.List | ast.Tuple | ast.Set) and all(
            isinstance(item, ast.Constant) for item in right.elts
        ):
            keys = self.helper(frozenset(key(item.value) for item in right.elts))  # type: ignore[attr-defined]
            test = ast.Compare(left if kind_of(left) is TEXT else self.careful(key, left), [ast.In()], [keys])
        else:
            test = self.careful(operations.contains, left, right)
        return ast.UnaryOp(ast.Not(), test) if isinstance(sign, ast.NotEq | ast.NotIn) else test

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            return node
        return self.careful(operations.attribute, node.value, ast.Constant(node.attr))

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            if getattr(node.value, "id", None) == "row" and "." in str(getattr(node.slice, "value", "")):
                node.value = self.careful(operations.ByPath, node.value)
            return node
        if kind_of(node.value) is TEXT and kind_of(node.slice) is not UNKNOWN:
            return known(node, TEXT)
        return self.careful(operations.index, node.value, node.slice)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        self.generic_visit(node)
        kind = kind_of(node.value)
        if kind is NUMBER or (kind is TEXT and not node.format_spec):
            return node
        form = node.format_spec or ast.Constant("")
        return ast.FormattedValue(
            self.careful(operations.formatted, node.value, ast.Constant(node.conversion), form), -1
        )

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Any:
        return known(self.generic_visit(node), TEXT)

    def visit_Call(self, node: ast.Call) -> Any:
        function = node.func
        node.args, node.keywords = list(map(self.visit, node.args)), list(map(self.visit, node.keywords))
        operands = [*node.args, *(keyword.value for keyword in node.keywords)]
        kinds = set(map(kind_of, operands))
        if isinstance(function, ast.Attribute) and getattr(function.value, "id", None) != "math":
            owner = function.value = self.visit(function.value)
            if kind_of(owner) is TEXT and UNKNOWN not in kinds:
                return known(node, TEXT if function.attr in _TEXT_METHODS else UNKNOWN)
            if UNKNOWN in kinds or not any(_is_none(operand) for operand in operands):
                return self.careful(
                    operations.method, owner, ast.Constant(function.attr), *node.args, named=node.keywords
                )
            guarded = self.careful(_method_or_null, owner, ast.Constant(function.attr))
            return ast.Call(guarded, node.args, node.keywords)
        name = getattr(function, "id", "")
        if name in ("min", "max") and kinds != {NUMBER} and "key" not in (word.arg for word in node.keywords):
            node.func = self.helper(operations.extreme(min if name == "min" else max))
        elif name == "Decimal":
            node.func = self.helper(library.exact_decimal)
        elif not isinstance(function, ast.Attribute):
            node.func = self.visit(function)
        if node.args and (name in _ON_NUMBERS or isinstance(function, ast.Attribute)):
            if kinds != {NUMBER}:
                return self.careful(operations.call_numeric, node.func, *node.args, named=node.keywords)
            return known(node, NUMBER if name in ("abs", "round", "int", "float") else UNKNOWN)
        if name in _TAKE_NULL or not (UNKNOWN in kinds or (len(operands) == 1 and _is_none(operands[0]))):
            return known(node, _RESULTS.get(name, UNKNOWN))
        if node.args and _is_none(node.args[0]) and name == "filter":
            node.args[0] = self.helper(bool)
        return self.careful(operations.call, node.func, *node.args, named=node.keywords)


def _is_words(node: ast.expr) -> bool:
    """Whether it is typed text that cannot be taken for a number or a blank."""
    text = getattr(node, "value", None) if isinstance(node, ast.Constant) else None
    return isinstance(text, str) and text != "" and not is_plain_number(text)


def _is_field(node: ast.expr) -> bool:
    """Whether it is a field, with or without a default."""
    if isinstance(node, ast.BoolOp):
        return _is_field(node.values[0])
    if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "coalesce":
        return any(map(_is_field, node.args))
    return isinstance(node, Field)


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _method_or_null(owner: Any, name: str) -> Any:
    return (lambda *_, **__: None) if owner is None else getattr(owner, name)


def _augment_item(operation: Any, owner: Any, at: Any, value: Any) -> None:
    owner[at] = operations.augment(operation, operations.index(owner, at), value)


def _augment_attribute(operation: Any, owner: Any, name: str, value: Any) -> None:
    if isinstance(owner, dict):
        _augment_item(operation, owner, name, value)
    else:
        setattr(owner, name, operations.augment(operation, getattr(owner, name), value))
