"""Statements that run on one row at a time, with names that last from row to row."""

import ast
from collections.abc import Iterable, Mapping
from typing import Any

from gratum_cli.engine import Batch, Hazard, Rejection, Scope
from gratum_cli.errors import Failure, UsageError
from gratum_cli.expressions import library
from gratum_cli.expressions.expression import own_rows, rewrite_for_rows
from gratum_cli.expressions.faults import explain
from gratum_cli.expressions.hazards import note_hazards
from gratum_cli.expressions.names import Resolver, bound_in, parse
from gratum_cli.expressions.rewrite import unsettled
from gratum_cli.values import Row
from gratum_cli.values import fields as paths


class Script:
    """`step(row, NR)` runs the main code, and returns what `row` is afterwards."""

    def __init__(
        self, scope: Scope, main: str, before: str = "", after: str = "", own: Mapping[str, Any] | None = None
    ) -> None:
        """`own` are the command's names, such as `emit` or `acc`."""
        self.names = library.namespace(scope) | dict(own or {})
        trees = [parse(text, "exec") for text in (before, main, after)]
        nodes = [node for tree in trees[:2] for node in ast.walk(tree)]
        reshapes = any(isinstance(node, ast.Delete) or getattr(node, "id", None) == "emit" for node in nodes)
        lasting = bound_in([trees[0]]) | set(own or ())
        self._bound = bound_in(trees)
        self._assigned = sorted(bound_in([trees[1]]) - lasting - {"row"})
        _refuse_field_updates(trees[1], self._assigned)
        read_later = {node.id for node in ast.walk(trees[2]) if isinstance(node, ast.Name)}
        lasting |= read_later.intersection(self._assigned)
        self._before, self._after = (self._once(tree, scope, lasting) for tree in (trees[0], trees[2]))

        resolver = Resolver(scope, {*lasting, *self._assigned} - {"row"})
        function: Any = ast.parse("def step(row, NR): _given = row; return row")
        # After `row = None`, fields are still read from the row that came.
        row = "(_given if row is None else row)" if "row" in bound_in([trees[1]]) else "row"
        note_hazards(resolved := resolver.visit(trees[1]), scope)
        if trees[0].body:
            scope.hazards.add(Hazard.EFFECTS)
        body = rewrite_for_rows(resolved, self.names, self._bound, row).body
        shared = [ast.Global(sorted(lasting - {"row", "NR"}))] if lasting - {"row", "NR"} else []
        function.body[0].body[1:1] = shared + body
        self._read = list(resolver.fields)
        self.needs = [field for field, needed in resolver.fields.items() if needed]
        self.sees_whole_rows = resolver.uses_row or reshapes or any("." in field for field in self._read)
        self.has_lasting_names = bool(lasting - set(own or ()))
        self._written = list(dict.fromkeys(resolver.written))
        self.touches = [*self._read, *self._written, *self._assigned]
        if not (self.sees_whole_rows or self.has_lasting_names):
            _leave_unsettled(function, set(self._written) - set(self._read))
        made: dict[str, Any] = {}
        exec(compile(ast.fix_missing_locations(function), "<code>", "exec"), self.names, made)
        self.step = made["step"]

    def begin(self) -> None:
        self._run_once(self._before, "before the first row")

    def end(self) -> None:
        self._run_once(self._after, "after the last row")

    def rows(self, batch: Batch) -> list[Row]:
        """Rows for `step`, with only the fields that the code reads unless it `sees_whole_rows`."""
        for name in self._assigned:
            if batch.has(name):
                raise _assigns_to_field(name)
        return batch.rows() if self.sees_whole_rows else own_rows(batch, self._read)

    def may_change(self, batch: Batch) -> list[str]:
        """The fields of such rows that the code assigns, or whose lists and objects it could alter."""
        alterable = [name for name in self._read if not batch.column(name).kinds.isdisjoint((list, dict))]
        return list(dict.fromkeys([*alterable, *self._written]))

    def explain(self, error: Exception, row: Row) -> Rejection:
        return explain(error, {field: paths.get(row, field) for field in self._read})

    def _once(self, tree: ast.Module, scope: Scope, lasting: Iterable[str]) -> Any:
        resolver = Resolver(scope, {*lasting, *bound_in([tree])})
        resolver.visit(tree)
        if resolver.fields or resolver.uses_row:
            name = next(iter(resolver.fields), "row")
            raise UsageError(f"{name} is not set, and there is no row before the first or after the last.")
        rewritten = rewrite_for_rows(tree, self.names, self._bound)
        return compile(ast.fix_missing_locations(rewritten), "<code>", "exec")

    def _run_once(self, code: Any, when: str) -> None:
        try:
            exec(code, self.names)
        except Exception as error:
            raise Failure(f"the code {when} failed: {explain(error, {}).reason}.") from error


def _leave_unsettled(tree: ast.Module, unread: set[str]) -> None:
    """A Decimal in a field that the code never reads is settled later with its column, which is quicker."""
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Subscript(ast.Name("row"), ast.Constant(name))]) if name in unread:
                node.value = unsettled(node.value)


def _refuse_field_updates(tree: ast.Module, assigned: Iterable[str]) -> None:
    """A name that is read where it is first assigned, as in `age = age + 1`, can only mean a field."""
    unset = set(assigned)
    for statement in sorted(
        ast.walk(tree), key=lambda node: (getattr(node, "lineno", 0), getattr(node, "col_offset", 0))
    ):
        if isinstance(statement, ast.Assign | ast.AugAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            source = statement.value if isinstance(statement, ast.Assign) else statement
            read = {node.id for node in ast.walk(source) if isinstance(node, ast.Name)}
            for name in unset & read & bound_in(targets):
                raise _assigns_to_field(name)
            unset -= bound_in(targets)
        elif isinstance(statement, ast.Name | ast.arg):
            unset -= bound_in([statement])


def _assigns_to_field(name: str) -> UsageError:
    return UsageError(
        f'assigning to {name} does not change the row. Write row["{name}"] = …, or for a variable '
        "use another name or set it in --begin."
    )
