"""Turns each operation into its careful form, unless the kinds of its operands prove the plain one right.

Waiting for an exception would be unsound: `"3" * 2` and `f"{None}"` do not raise.

A node's value is one that any Python code can take, in which a fraction is a `Number`. A node may also have
other forms, which only arithmetic and comparisons use: `bare` gives a Decimal instead, and `near` a float
that is true to the decimal.
"""

import ast
import operator
import re
from collections.abc import Callable, Collection
from enum import Enum, auto
from functools import partial
from typing import Any

from gratum_cli.expressions import arithmetic, library, operations
from gratum_cli.expressions.names import Field, Null, literal
from gratum_cli.values import is_plain_number, key
from gratum_cli.values.decimals import settle, to_decimal


class Kind(Enum):
    WHOLE = auto()
    DECIMAL = auto()  # whole or not, but no float
    TEXT = auto()
    OTHER = auto()  # anything but null
    UNKNOWN = auto()


WHOLE, DECIMAL, TEXT, OTHER, UNKNOWN = Kind
_EXACT = {WHOLE, DECIMAL}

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
_RESULTS_ON_NUMBERS = {"abs": DECIMAL, "round": DECIMAL, "int": WHOLE, "float": OTHER}
_RESULTS = {"len": WHOLE, "str": TEXT, "bool": OTHER, "blank": OTHER}
_TEXT_METHODS = {"upper", "lower", "title", "casefold", "strip", "lstrip", "rstrip", "replace", "zfill"}
_CAREFUL_FORMS = {WHOLE: tuple("fF%"), TEXT: operations.NUMBER_FORMS}
_PLACES = re.compile(r"(?:.?[<>=^])?[-+ ]?\d*,?\.(\d\d?)f")
_NEVER_NULL = ast.List | ast.Tuple | ast.Set | ast.Dict | ast.Lambda | ast.Slice
_COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def kind_of(node: ast.AST) -> Kind:
    if isinstance(node, ast.Constant):
        kinds = {int: WHOLE, str: TEXT}
        return kinds.get(type(node.value), OTHER)  # a typed None, as in split(None, 1), is meant
    return OTHER if isinstance(node, _NEVER_NULL | _COMPREHENSIONS) else getattr(node, "sort", UNKNOWN)


def _fixed_text(node: ast.expr) -> str | None:
    """Of an f-string with no values in it."""
    match node:
        case ast.JoinedStr([ast.Constant(str(text))]):
            return text
    return None


def known(node: Any, kind: Kind, **forms: ast.expr) -> Any:
    vars(node).update(forms, sort=kind)
    return node


def bare(node: ast.expr) -> Any:
    return getattr(node, "bare", node)


def unsettled(node: ast.expr) -> Any:
    """For a result that is settled later, with its whole column. A copied value keeps its spelling."""
    return getattr(node, "unsettled", node)


def _near(node: ast.expr) -> Any:
    return node if kind_of(node) is WHOLE else getattr(node, "near", None)


class Rewriter(ast.NodeTransformer):
    def __init__(
        self, namespace: dict[str, Any], read_field: Callable[[str], ast.expr], own: Collection[str] = ()
    ) -> None:
        """`own` are names that the code binds, which hide Python's functions."""
        self._namespace, self._read_field, self._own = namespace, read_field, own

    def helper(self, value: Any) -> ast.Name:
        name = f"_helper{len(self._namespace)}"
        self._namespace[name] = value
        return ast.Name(name, ast.Load())

    def careful(self, function: Any, *operands: ast.expr, kind: Kind = UNKNOWN, named: Any = ()) -> Any:
        return known(ast.Call(self.helper(function), list(operands), list(named)), kind)

    def _settled(self, computed: ast.expr, kind: Kind = UNKNOWN) -> Any:
        """For a node that may give a Decimal."""
        return known(self.careful(settle, computed), kind, bare=computed, unsettled=computed)

    def visit_Constant(self, node: ast.Constant) -> Any:
        if type(node.value) is not float:
            return node
        number = literal(node)
        forms: dict[str, ast.expr] = {"bare": self.helper(to_decimal(number))}
        if abs(node.value) < 2**53 and key(node.value) == key(number):
            forms["near"] = node
        return known(self.helper(number), DECIMAL, **forms)

    def visit_Field(self, node: Field) -> ast.expr:
        return self._read_field(node.path)

    def visit_Null(self, node: Null) -> ast.expr:
        return self.helper(None)

    def visit_Name(self, node: ast.Name) -> Any:
        return known(node, WHOLE) if node.id == "NR" else node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        node.guard = node.guard and self.visit(node.guard)
        node.body = list(map(self.visit, node.body))
        return node

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        careful = self._arithmetic(node.op, node.left, node.right)
        self.generic_visit(node)
        kinds = {kind_of(node.left), kind_of(node.right)}
        operation = _ARITHMETIC[type(node.op)]
        if kinds == {WHOLE} and operation not in arithmetic.LEAVE_THE_INTS:
            return known(node, WHOLE)
        if kinds == {TEXT} and careful is operations.add:
            return known(node, TEXT)
        if _is_words(node.left):
            return self.careful(careful, node.left, node.right)
        left, right = bare(node.left), bare(node.right)
        if kinds <= _EXACT and (exact := arithmetic.ON_DECIMALS.get(operation)):
            kind = OTHER if operation in arithmetic.LEAVE_THE_INTS else DECIMAL  # those may not be exact
            return self._settled(self.careful(exact, left, right), kind)
        made = self._settled(self.careful(careful, left, right))
        if operation is not operator.add:  # the same in one call, which ints are quicker for
            made.func, made.args = self.helper(operations.arithmetic(operation, settled=True)), [left, right]
        return made

    def _arithmetic(self, sign: ast.operator, left: ast.expr, right: ast.expr) -> Any:
        if isinstance(sign, ast.Add):
            both_fields = _is_field(left) and _is_field(right)
            return operations.add_fields if both_fields else operations.add
        if isinstance(sign, ast.Mult | ast.Mod) and _is_words(left):
            return operations.on_literal(operator.mul if isinstance(sign, ast.Mult) else operations.percent)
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
        operation, kind = _UNARY[type(node.op)], kind_of(node.operand)
        if kind is WHOLE:
            return known(node, WHOLE)
        if kind is not DECIMAL or operation is operator.invert:
            return self._settled(self.careful(operations.unary(operation), bare(node.operand)))
        signed = self._settled(self.careful(arithmetic.ON_DECIMALS[operation], bare(node.operand)), DECIMAL)
        near = _near(node.operand)
        return known(signed, DECIMAL, near=ast.UnaryOp(node.op, near)) if near else signed

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        self.generic_visit(node)
        kinds = {kind_of(node.body), kind_of(node.orelse)}
        if kinds <= _EXACT and DECIMAL in kinds:
            return known(node, DECIMAL, bare=ast.IfExp(node.test, bare(node.body), bare(node.orelse)))
        return known(node, kinds.pop() if kinds in ({WHOLE}, {TEXT}) else UNKNOWN)

    def visit_Compare(self, node: ast.Compare) -> Any:
        self.generic_visit(node)
        return self._chain(node.left, node.ops, node.comparators)

    def _chain(self, left: ast.expr, signs: list[ast.cmpop], rights: list[ast.expr]) -> Any:
        if len(signs) == 1:
            return known(self._compare(left, signs[0], rights[0]), OTHER)
        shared, middle = rights[0], f"_middle{len(signs)}"
        if not isinstance(shared, ast.Name | ast.Constant):  # it must be evaluated only once
            name = ast.Name(middle, ast.Load())
            forms = {"bare": self.careful(to_decimal, name)} if kind_of(shared) is DECIMAL else {}
            shared = known(ast.Name(middle, ast.Load()), kind_of(shared), **forms)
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
        if not isinstance(sign, ast.In | ast.NotIn):
            if _near(left) and _near(right):
                left, right = _near(left), _near(right)
                if DECIMAL in kinds and type(limit := getattr(right, "value", None)) is int and limit < 2**53:
                    right = ast.Constant(float(limit))  # a float is compared with a float in half the time
            elif kinds <= _EXACT or type(sign) in _ORDER:
                left, right = bare(left), bare(right)
            if kinds <= _EXACT:
                return ast.Compare(left, [sign], [right])
        if type(sign) in _ORDER:
            as_text = kinds == {TEXT} and (_is_words(left) or _is_words(right))
            return plain if as_text else self.careful(operations.ordering(_ORDER[type(sign)]), left, right)
        if kinds == {TEXT}:
            return plain
        if isinstance(sign, ast.Eq | ast.NotEq):
            test = self.careful(operations.equal, left, right)
        elif isinstance(right, ast.List | ast.Tuple | ast.Set) and all(
            isinstance(item, ast.Constant) for item in right.elts
        ):
            keys = self.helper(frozenset(key(item.value) for item in right.elts))  # type: ignore[attr-defined]
            test = ast.Compare(left if kind_of(left) is TEXT else self.careful(key, left), [ast.In()], [keys])
        else:
            listed = ast.Tuple(right.elts, ast.Load()) if isinstance(right, ast.Set) else right
            test = self.careful(operations.contains, left, listed)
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
        if kind in (WHOLE, TEXT) and not node.format_spec:
            return node
        form = node.format_spec or ast.Constant("")
        if node.conversion < 0 and (fixed := _fixed_text(form)) is not None:
            pads_text = kind is TEXT and operations.ZERO_PADDED.fullmatch(fixed)
            if kind in (WHOLE, TEXT) and not (fixed.endswith(_CAREFUL_FORMS[kind]) or pads_text):
                return node
            if (
                kind in _EXACT
                and isinstance(bare(node.value), ast.Name)
                and (places := _PLACES.fullmatch(fixed))
            ):
                return ast.FormattedValue(
                    self.careful(operations.fixed_point(int(places[1]), fixed), bare(node.value)), -1
                )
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
        exact = arithmetic.FUNCTIONS.get(
            f"math.{function.attr}" if isinstance(function, ast.Attribute) else name
        )
        if name in self._own and name not in ("emit", "Decimal"):
            name, exact = "", None
        if name in ("min", "max") and "key" not in (word.arg for word in node.keywords):
            choose = min if name == "min" else max
            if len(node.args) > 1 and kinds <= _EXACT and not node.keywords:
                chosen = self.careful(partial(choose, key=to_decimal), *node.args)
                return known(chosen, DECIMAL, bare=self.careful(choose, *map(bare, node.args)))
            node.func = self.helper(operations.extreme(choose))
        elif name == "Decimal":
            node.func = self.helper(library.exact_decimal)
        elif exact:
            node.func, node.args = self.helper(exact), list(map(bare, node.args))
        elif not isinstance(function, ast.Attribute):
            node.func = self.visit(function)
        made = self._call(node, name, kinds, name in _ON_NUMBERS or isinstance(function, ast.Attribute))
        return self._settled(made, kind_of(made)) if exact and kind_of(made) is not WHOLE else made

    def _call(self, node: ast.Call, name: str, kinds: set[Kind], on_numbers: bool) -> Any:
        operands = [*node.args, *(keyword.value for keyword in node.keywords)]
        if node.args and on_numbers:
            if not kinds <= _EXACT:
                return self.careful(operations.call_numeric, node.func, *node.args, named=node.keywords)
            return known(node, _RESULTS_ON_NUMBERS.get(name, UNKNOWN))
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
