"""The steps that add-step makes of statements, and of a file."""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, compress, repeat
from operator import contains, itemgetter
from typing import Any

from gratum_cli.engine.batches import BATCH_ROWS, Batch, Column, Lines
from gratum_cli.engine.context import Context
from gratum_cli.engine.errors import Failure, UsageError
from gratum_cli.engine.rejections import FAULTS, REJECTION, Rejection, Rejections
from gratum_cli.engine.scope import Scope
from gratum_cli.engine.step import Batches, Step, row_by_row
from gratum_cli.engine.values import SCALARS, Row, to_json_value
from gratum_cli.expressions import library
from gratum_cli.expressions.faults import explain
from gratum_cli.expressions.names import bound_in
from gratum_cli.expressions.results import to_column
from gratum_cli.expressions.script import Script

_CHANGING_METHODS = {"add", "append", "extend", "update", "setdefault", "pop", "remove", "discard", "clear"}
_DROPPED = Rejection(REJECTION, "the code set the row to None")
_SOUND = SCALARS - {float}  # a float that was only read is a Number; others may be NaN


def _as_row(value: Any) -> Row:
    if not isinstance(value, dict):
        raise TypeError(f"a row must be a dict, not {type(value).__name__}")
    return to_json_value(value)  # type: ignore[no-any-return]


class _Output:
    """The rows that the code gives, each with the number of the row that it came from."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.numbers: list[int] = []
        self.position = 0

    def emit(self, row: Any) -> None:
        self.rows.append(_as_row(row))
        self.numbers.append(self.position)

    def take(self) -> Batch:
        batch = Lines.of(self.rows, self.numbers)
        self.rows, self.numbers = [], []
        return batch

    def run(
        self,
        step: Callable[[Row, int], Any],
        rows: list[Row],
        numbers: Sequence[int],
        explain: Callable[[Exception, Row], Rejection],
    ) -> Rejections:
        rejections: Rejections = {}
        for index, (row, self.position) in enumerate(zip(rows, numbers)):
            before = len(self.rows)
            try:
                made = step(row, self.position)
                if made is None:
                    rejections[index] = _DROPPED
                    continue
                if made is not row or not _is_sound(made):
                    made = _as_row(made)
                self.rows.append(made)
                self.numbers.append(self.position)
            except Exception as error:
                rejections[index] = explain(error, row)
                if rejections[index].category in FAULTS:  # a second try must not repeat what it emitted
                    del self.rows[before:], self.numbers[before:]
        return rejections


def _is_sound(row: Row) -> bool:
    return _SOUND.issuperset(map(type, row.values())) and {str}.issuperset(map(type, row))


def from_statements(scope: Scope, main: str, before: str, after: str) -> Step:
    output = _Output()
    script = Script(scope, main, before, after, own={"emit": output.emit})
    begin = cache(script.begin)  # a worker runs the step once for each batch

    def each(batch: Batch, ctx: Context) -> Batch:
        if not script.sees_whole_rows:
            return _by_column(script, batch, ctx)
        ctx.reject(batch, output.run(script.step, script.rows(batch), batch.numbers, script.explain))
        return output.take()

    def run(batches: Batches, ctx: Context) -> Batches:
        begin()
        for batch in batches:
            yield each(batch, ctx)
        script.end()
        if output.rows:
            yield output.take()

    return Step(run, needs=script.needs, touches=script.touches, each=None if after else each)


def _by_column(script: Script, batch: Batch, ctx: Context) -> Batch:
    """The code gets only the fields that it names, and only those that it changed are written."""
    rows, step, lasting = script.rows(batch), script.step, script.has_lasting_names
    rejections: Rejections = {}
    for index, (row, position) in enumerate(zip(rows, batch.numbers)):
        try:
            if step(row, position) is None:
                rejections[index] = _DROPPED
            elif lasting and not _is_sound(row):  # a later row may change a list that this one was given
                rows[index] = _as_row(row)
        except Exception as error:
            rejections[index] = script.explain(error, row)
    changed = batch
    for name in script.may_change(batch):
        mask = bytes(map(contains, rows, repeat(name)))
        column, errors = to_column(list(map(itemgetter(name), compress(rows, mask))))
        places = list(compress(range(len(rows)), mask)) if errors else []
        rejections = {
            places[at]: script.explain(error, rows[places[at]]) for at, error in errors.items()
        } | rejections
        changed = _set_where(changed, mask, name, column)
    ctx.reject(batch, rejections)
    return changed.without(rejections)


def _set_where(batch: Batch, mask: bytes, name: str, column: Column) -> Batch:
    if 0 not in mask:
        return batch.set({name: column})
    if 1 not in mask:
        return batch
    new = iter(batch.keep(mask).set({name: column}).lines())
    return Lines([next(new) if chosen else line for chosen, line in zip(mask, batch.lines())], batch.numbers)


def from_module(scope: Scope, text: str, path: str) -> Step:
    try:
        tree = ast.parse(text, path)
        code = compile(tree, path, "exec")
    except SyntaxError as error:
        raise UsageError(f"{path}, line {error.lineno}: {error.msg}.") from error
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    if ("step" in functions) == ("transform" in functions):
        raise UsageError(f"{path} must define either step(row) or transform(rows).")
    output = _Output()

    @cache
    def loaded() -> dict[str, Any]:
        names = library.namespace(scope) | {"emit": output.emit, "__file__": path}
        exec(code, names)
        return names

    if "transform" in functions:
        return Step(lambda batches, ctx: _transform(loaded()["transform"], batches, output, path))
    # A function that never returns a value works in place, so its None is no rejection.
    gives_row = _returns_value(functions["step"])

    def each(batch: Batch, ctx: Context) -> Batch:
        function = loaded()["step"]

        def step(row: Row, _: int) -> Any:
            result = function(row)
            return result if gives_row else row

        ctx.reject(batch, output.run(step, batch.rows(), batch.numbers, lambda error, _: explain(error, {})))
        return output.take()

    return row_by_row(each, stateless=not _carries_state(tree))


def _returns_value(function: ast.AST) -> bool:
    return any(
        getattr(node.value, "value", node.value) is not None
        if isinstance(node, ast.Return)
        else _returns_value(node)
        for node in ast.iter_child_nodes(function)
        if not isinstance(node, ast.FunctionDef | ast.ClassDef)
    )


def _carries_state(module: ast.Module) -> bool:
    """Whether a function rebinds or changes something that the file made at its top level."""
    made = bound_in(node for node in module.body if isinstance(node, ast.Assign | ast.AnnAssign))
    functions = (node for node in module.body if isinstance(node, ast.FunctionDef))
    for node in chain.from_iterable(map(ast.walk, functions)):
        on_made = isinstance(node, ast.Attribute | ast.Subscript) and getattr(node.value, "id", None) in made
        changes = (
            isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
            or getattr(node, "attr", None) in _CHANGING_METHODS
        )
        if isinstance(node, ast.Global) or (on_made and changes):
            return True
    return False


def _transform(function: Any, batches: Batches, output: _Output, path: str) -> Batches:
    """An exception ends a generator, and with it the step."""
    unread = 0
    upstream: list[BaseException] = []

    def rows() -> Iterator[Row]:
        nonlocal unread
        try:
            for batch in batches:
                unread = len(batch)
                for row, output.position in zip(batch.rows(), batch.numbers):
                    unread -= 1
                    yield row
        except Exception as error:
            upstream.append(error)
            raise
        unread = -1

    try:
        for row in function(rows()):
            output.emit(row)
            if unread == 0 or len(output.rows) >= BATCH_ROWS:  # the next row may be long in coming
                yield output.take()
    except Exception as error:
        if not upstream:
            raise Failure(
                f"{path}: transform failed at row {output.position}: {explain(error, {}).reason}."
            ) from error
    if upstream:  # even if the generator caught it
        raise upstream[0]
    yield output.take()
