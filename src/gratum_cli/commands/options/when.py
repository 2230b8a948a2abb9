"""--when: the rows that a nested pipeline is for."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from gratum_cli.commands import Role
from gratum_cli.engine import Batch, Context, Scope, Selection
from gratum_cli.expressions import Expression


class Condition:
    def __init__(self, expression: Expression | None) -> None:
        self._expression = expression
        self.fields: dict[str, Any] = (
            {"needs": expression.needs, "touches": expression.touches} if expression else {}
        )

    def choose(self, batch: Batch, ctx: Context) -> tuple[Batch, bytes]:
        """The batch without the rows where the condition raised, and a mask of those where it holds."""
        if self._expression is None:
            return batch, b"\1" * len(batch)
        mask, faults = self._expression.test(batch)
        if faults:
            mask = bytes(Selection.without(faults, len(batch)).of(mask))
        return ctx.reject(batch, faults), mask


@dataclass
class When:
    when: Annotated[
        str | None, Option(metavar="EXPR", help="Only for the rows where this holds."), Role.CODE
    ] = None

    def compile(self, scope: Scope) -> Condition:
        return Condition(None if self.when is None else Expression(self.when, scope))
