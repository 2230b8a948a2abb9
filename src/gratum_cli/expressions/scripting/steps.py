"""The steps that add-step makes of statements, and of a file."""

import ast
from functools import cache
from itertools import compress, repeat
from operator import contains, itemgetter, methodcaller
from typing import Any

from gratum_cli.engine import (
    Batch,
    Batches,
    Context,
    Gather,
    PureMap,
    Rejections,
    Scan,
    Scope,
    Step,
)
from gratum_cli.errors import UsageError
from gratum_cli.expressions import library
from gratum_cli.expressions.faults import explain
from gratum_cli.expressions.results import to_column
from gratum_cli.expressions.script import Script
from gratum_cli.expressions.scripting.output import DROPPED, Output, as_row, is_sound
from gratum_cli.values import Row


def from_statements(scope: Scope, main: str, before: str, after: str, stateless: bool) -> Step:
    output = Output()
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

    if after:
        return Gather(run, needs=script.needs, touches=script.touches)
    kind = PureMap if stateless else Scan
    return kind(each, lambda ctx: begin(), needs=script.needs, touches=script.touches)


def _by_column(script: Script, batch: Batch, ctx: Context) -> Batch:
    """The code gets only the fields that it names, and only those that it changed are written."""
    rows, step, lasting = script.rows(batch), script.step, script.has_lasting_names
    rejections: Rejections = {}
    for index, (row, position) in enumerate(zip(rows, batch.numbers)):
        try:
            if step(row, position) is None:
                rejections[index] = DROPPED
            elif lasting and not is_sound(row):  # a later row may change a list that this one was given
                rows[index] = as_row(row)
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
        changed = changed.edited(mask, methodcaller("set", {name: column}))
    ctx.reject(batch, rejections)
    return changed.without(rejections)


def from_module(scope: Scope, text: str, path: str, stateless: bool) -> Step:
    try:
        tree = ast.parse(text, path)
        code = compile(tree, path, "exec")
    except SyntaxError as error:
        raise UsageError(f"{path}, line {error.lineno}: {error.msg}.") from error
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    if ("step" in functions) == ("transform" in functions):
        raise UsageError(f"{path} must define either step(row) or transform(rows).")
    output = Output()

    @cache
    def loaded() -> dict[str, Any]:
        names = library.namespace(scope) | {"emit": output.emit, "__file__": path}
        exec(code, names)
        return names

    if "transform" in functions:
        if stateless:
            raise UsageError("transform(rows) sees the whole stream, so --stateless needs step(row).")
        from gratum_cli.expressions.scripting.transform import Transform

        return Gather(Transform(lambda: loaded()["transform"], output, path).run)
    # A function that never returns a value works in place, so its None is no rejection.
    gives_row = _returns_value(functions["step"])

    def each(batch: Batch, ctx: Context) -> Batch:
        function = loaded()["step"]

        def step(row: Row, _: int) -> Any:
            result = function(row)
            return result if gives_row else row

        ctx.reject(batch, output.run(step, batch.rows(), batch.numbers, lambda error, _: explain(error, {})))
        return output.take()

    return PureMap(each) if stateless else Scan(each)


def _returns_value(function: ast.AST) -> bool:
    return any(
        getattr(node.value, "value", node.value) is not None
        if isinstance(node, ast.Return)
        else _returns_value(node)
        for node in ast.iter_child_nodes(function)
        if not isinstance(node, ast.FunctionDef | ast.ClassDef)
    )
