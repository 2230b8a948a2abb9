"""One value for a whole stream, for steps that pass its rows on."""

from collections.abc import Collection, Mapping
from typing import Any

from gratum_cli.engine import Batch, Column, Rejected, Rejections, Scope, Table
from gratum_cli.errors import UsageError
from gratum_cli.expressions.aggregates.aggregate import FUNCTIONS, Aggregate, refuse_loose_fields
from gratum_cli.expressions.aggregates.formula import Formula


class Summary:
    """An expression over aggregates, such as `mean(blank(email)) < 0.02`.

    `hooks` name further functions, whose results the caller gives. `hooked` has each call of one, such as
    `before(count())`, with the summary of its argument, which takes the same rows.
    """

    def __init__(self, text: str, scope: Scope, hooks: Collection[str] = ()) -> None:
        self._formula = formula = Formula(text, scope, [*FUNCTIONS, *hooks])
        refuse_loose_fields(formula)
        self.text = formula.text
        self.hooked: dict[str, Summary] = {}
        self._aggregates: dict[str, Aggregate] = {}
        for name, call in formula.calls.items():
            if call.function not in hooks:
                self._aggregates[name] = Aggregate(call, scope)
            elif len(call.arguments) == 1:
                self.hooked[name] = Summary(call.arguments[0], scope)
            else:
                raise UsageError(f"{call.function} takes one argument, as in {call.function}(count()).")
        parts: list[Aggregate | Summary] = [*self._aggregates.values(), *self.hooked.values()]
        self.needs: list[str] = [field for part in parts for field in part.needs]
        self.touches: list[str] = [field for part in parts for field in part.touches]

    def add(self, batch: Batch) -> Rejections:
        """Take in rows. One that an aggregate cannot take is a fault, and is blank to that aggregate."""
        faults: Rejections = {}
        for aggregate in self._aggregates.values():
            column, own = aggregate.evaluate(batch)
            aggregate.function.take([0] * len(batch), column, 1)
            faults = own | faults
        for summary in self.hooked.values():
            faults = summary.add(batch) | faults
        return dict(sorted(faults.items()))

    def values(self) -> dict[str, Any]:
        """The result of each aggregate so far, by its text."""
        return {name: Column(each.function.results([0])).exact[0] for name, each in self._aggregates.items()}

    def result(self, hooked: Mapping[str, Any] | None = None) -> Any:
        """Given a value for each of `self.hooked`. Raises `Rejected` if the expression does."""
        results = {name: [value] for name, value in {**self.values(), **(hooked or {})}.items()}
        column, faults = self._formula.evaluate(Table({}, [1]), results)
        if faults:
            raise Rejected.of(faults[0])
        return column.exact[0]
