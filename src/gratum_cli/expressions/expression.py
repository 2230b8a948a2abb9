"""An expression, compiled into a loop over the columns that it names."""

import ast
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from importlib import import_module
from itertools import compress
from typing import Any, NamedTuple

from gratum_cli.engine import Batch, Column, Rejected, Rejections, Scope
from gratum_cli.engine.batches.column import MIN_ARROW_ROWS
from gratum_cli.errors import UsageError
from gratum_cli.expressions import library
from gratum_cli.expressions.faults import explain
from gratum_cli.expressions.hazards import note_hazards
from gratum_cli.expressions.limits import floats_will_do, limits_of
from gratum_cli.expressions.names import Field, Resolver, bound_in, parse
from gratum_cli.expressions.quotients import quotients
from gratum_cli.expressions.results import to_column
from gratum_cli.expressions.rewrite import DECIMAL, TEXT, UNKNOWN, WHOLE, Kind, Rewriter, known, unsettled
from gratum_cli.values import Row, all_spelled, decoder_for, split_pair, to_json_value
from gratum_cli.values import fields as paths
from gratum_cli.values.decimals import decode_decimals

_LOOP = """
def loop(_rows, _failed):
    _results = []
    for {names} in _rows:
        try:
            _results.append({result})
        except _Exception as _error:
            _failed[_len(_results)] = _error
            _results.append({otherwise})
    return _results
"""
_MAX_VARIANTS = 32
MANY_ROWS = 50_000  # after so many with Decimals, NumPy is likely to pay for its import
_PLAIN = (
    Field | ast.Constant | ast.BinOp | ast.Add | ast.Sub | ast.Mult | ast.UnaryOp | ast.USub
    | ast.Compare | ast.Lt | ast.LtE | ast.Gt | ast.GtE | ast.BoolOp | ast.boolop | ast.Not
)  # fmt: skip


class _Shape(NamedTuple):
    """What a loop may assume of a column."""

    kind: Kind
    forms: tuple[str, ...] = ()  # which it can be had in besides "value"; see `rewrite`


class Expression:
    """`needs` are the fields that some row must have; `touches` are all that it reads."""

    def __init__(self, text: str, scope: Scope, own: Sequence[str] = ()) -> None:
        """`own` are names that the command gives, such as `prev`."""
        self.text, self._scope, self._own = text.strip(), scope, own
        self._namespace = library.namespace(scope) | {"_Exception": Exception, "_len": len}
        self._loops: dict[tuple[Any, ...], Any] = {}
        tree, names = self._resolve()
        note_hazards(tree, scope)
        self.touches = list(names.fields)
        self.needs = [field for field, needed in names.fields.items() if needed]
        self.field = tree.path if isinstance(tree, Field) else None  # set if it is only a field's name
        self.uses_position, self.uses_row = names.uses_position, names.uses_row
        self._tree, self._compares = tree, any(isinstance(node, ast.Compare) for node in ast.walk(tree))
        self._limits = limits_of(tree)
        self._is_plain = all(isinstance(node, _PLAIN) for node in ast.walk(tree))
        self._decimal_rows = 0  # that the loop has computed with Decimals

    def evaluate(self, batch: Batch) -> tuple[Column, Rejections]:
        """A JSON value for each row, and why some rows have none (theirs is null)."""
        if self.field:
            return batch.column(self.field), {}
        if self._suits_kernels(batch) and (column := _kernels().evaluate(self._tree, batch)):
            return column, {}
        match self._tree:
            case ast.BinOp(Field(path=top), ast.Div(), Field(path=bottom)):
                if column := quotients(batch.column(top), batch.column(bottom)):
                    return column, {}
        results, errors = self._run(batch, condition=False)
        column, unwritable = to_column(results)
        errors |= unwritable
        return column, self._explain(batch, errors)

    def test(self, batch: Batch) -> tuple[bytes, Rejections]:
        """A mask of the rows where it holds, and why it could not tell for some (theirs is 0)."""
        if self._suits_kernels(batch) and (mask := _kernels().test(self._tree, batch)):
            return mask, {}
        results, errors = self._run(batch, condition=True)
        return bytes(bytearray(results)), self._explain(batch, errors)

    def __call__(self, row: Row, position: int, *own: Any) -> Any:
        """The value for one row, for a step that cannot go by column. Raises `Rejected`."""
        try:
            return to_json_value(self._function(row, position, *own))
        except Exception as error:
            rejection = explain(error, {field: paths.get(row, field) for field in self.touches})
            raise Rejected.of(rejection) from error

    def _suits_kernels(self, batch: Batch) -> bool:
        is_long = self._is_plain and self._decimal_rows > MANY_ROWS and len(batch) >= MIN_ARROW_ROWS
        return is_long or batch.in_arrow(self.touches)

    @cached_property
    def _function(self) -> Callable[..., Any]:
        body = rewrite_for_rows(self._resolve()[0], self._namespace)
        function = ast.parse(f"lambda {', '.join(('row', 'NR', *self._own))}: None", mode="eval")
        function.body.body = body  # type: ignore[attr-defined]
        return eval(compile(ast.fix_missing_locations(function), "<code>", "eval"), self._namespace)  # type: ignore[no-any-return]

    def _resolve(self) -> tuple[ast.expr, Resolver]:
        tree = parse(self.text, "eval").body
        names = Resolver(self._scope, {*self._own, *bound_in([tree])})
        return names.visit(tree), names

    def _run(self, batch: Batch, condition: bool) -> tuple[list[Any], dict[int, Exception]]:
        batch.load(self.touches)
        columns = [batch.column(field) for field in self.touches]
        varies = len(self._loops) >= _MAX_VARIANTS
        shapes = tuple(
            _Shape(UNKNOWN) if varies else self._shape(*pair) for pair in zip(self.touches, columns)
        )
        if (shapes, condition) not in self._loops:
            self._loops[shapes, condition] = self._compile(shapes, condition)
        loop, wanted = self._loops[shapes, condition]
        self._decimal_rows += len(batch) * any(form == "bare" for form, _ in wanted)
        inputs: list[Sequence[Any]] = [_FORMS[form](columns[at]) for form, at in wanted]
        inputs += [batch.rows()] if self.uses_row else []
        inputs += [batch.numbers] if self.uses_position or not inputs else []
        errors: dict[int, Exception] = {}
        return loop(zip(*inputs) if len(inputs) > 1 else inputs[0], errors), errors

    def _shape(self, field: str, column: Column) -> _Shape:
        kinds = column.kinds
        if kinds <= {int} or kinds == {str}:
            return _Shape(WHOLE if kinds <= {int} else TEXT)
        if float not in kinds or not kinds <= {int, float, type(None)}:
            return _Shape(UNKNOWN)
        is_near = self._compares and floats_will_do(column, self._limits.get(field))
        return _Shape(UNKNOWN if type(None) in kinds else DECIMAL, ("bare", "near") if is_near else ("bare",))

    def _compile(self, shapes: Sequence[_Shape], condition: bool) -> tuple[Any, list[tuple[str, int]]]:
        """The loop, and the form and index of each column that it takes."""

        def variable(field: str) -> Any:
            at = self.touches.index(field)
            forms = {form: ast.Name(f"_{form}{at}", ast.Load()) for form in shapes[at].forms}
            return known(ast.Name(f"_value{at}", ast.Load()), shapes[at].kind, **forms)

        tree = unsettled(Rewriter(self._namespace, variable).visit(self._resolve()[0]))
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        wanted = [(form, at) for at in range(len(shapes)) for form in _FORMS if f"_{form}{at}" in used]
        names = [f"_{form}{at}" for form, at in wanted] + ["row"] * self.uses_row
        names += ["NR"] * (self.uses_position or not names)
        result, otherwise = ("True if ... else False", False) if condition else ("...", None)
        module = ast.parse(_LOOP.format(names=", ".join(names), result=result, otherwise=otherwise))
        _Filling(tree).visit(module)
        made: dict[str, Any] = {}
        exec(compile(ast.fix_missing_locations(module), "<code>", "exec"), self._namespace, made)
        return made["loop"], wanted

    def _explain(self, batch: Batch, errors: dict[int, Exception]) -> Rejections:
        if not errors:
            return {}
        views = {field: batch.column(field).exact for field in self.touches}
        rejections = {
            index: explain(errors[index], {field: view[index] for field, view in views.items()})
            for index in sorted(errors)
        }
        errors.clear()  # their tracebacks refer back to this dict, and would keep the batch alive
        return rejections


def _kernels() -> Any:
    return import_module("gratum_cli.expressions.kernels")  # which loads NumPy


def parse_named(text: str, scope: Scope) -> tuple[str, Expression]:
    """NAME=EXPR."""
    name, code = split_pair(text, "NAME=EXPR")
    if name.startswith("$") and name[1:].isidentifier():  # as in Miller
        raise UsageError(
            f"write {name[1:]}, with no $. For a field whose name does start with $, "
            f"use add-step 'row[\"{name}\"] = …'."
        )
    return name, Expression(code, scope)


def own_rows(batch: Batch, names: Iterable[str]) -> list[Row]:
    """Rows that a user's code may change, with only these top-level fields."""
    rows: list[Row] = [{} for _ in range(len(batch))]
    for name in names:
        column = batch.named(name)
        for row, value in compress(zip(rows, _own_values(column)), column.present):
            row[name] = value
    return rows


def _own_values(column: Column) -> list[Any]:
    """Values that a user's code may change without any other step seeing it, with each fraction a Number."""
    if column.kinds.isdisjoint((float, list, dict)):
        return column.values
    if column.kinds == {float}:
        return all_spelled(column.json[1:-1].decode().split(","))
    return list(decoder_for(column.json)(column.json))


_FORMS: dict[str, Callable[[Column], list[Any]]] = {
    "value": _own_values,
    "bare": lambda column: decode_decimals(column.json),
    "near": lambda column: column.values,
}


def rewrite_for_rows(
    tree: Any, namespace: dict[str, Any], own: Collection[str] = (), row: str = "row"
) -> Any:
    """The careful form of a resolved tree that reads its fields from a dict. `row` is the code for that."""

    def read(field: str) -> ast.expr:
        owner, name = ast.parse(row, mode="eval").body, ast.Constant(field)
        if "." in field:
            return rewriter.careful(paths.get, owner, name)  # type: ignore[no-any-return]
        return ast.Call(ast.Attribute(owner, "get", ast.Load()), [name], [])

    rewriter = Rewriter(namespace, read, own)
    return rewriter.visit(tree)


class _Filling(ast.NodeTransformer):
    """Puts a tree where a template has `...`."""

    def __init__(self, tree: ast.expr) -> None:
        self._tree = tree

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return self._tree if node.value is ... else node
