"""Takes batches through a window's plan. Between two passes they wait in a spool."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import Any

from gratum_cli.engine import Batch, Batches, Column, Context, Gather, Scan, Selection, Step, Table
from gratum_cli.engine.batches.column import Unpacked
from gratum_cli.engine.spool import Spool
from gratum_cli.expressions.aggregates import Grouping
from gratum_cli.expressions.aggregates.aggregate import as_numbers
from gratum_cli.expressions.windows.plan import GROUPS, Apply, Compute, Plan


class _Rows:
    """A batch, and the slots that have been filled for it."""

    def __init__(self, batch: Batch, slots: dict[int, Column], can_append: bool = False) -> None:
        self.batch, self.slots = batch, slots
        self._can_append = can_append  # no row has a field that is to be set

    def do(self, work: Iterable[Compute | Apply], ctx: Context) -> "_Rows":
        for each in work:
            if isinstance(each, Compute):
                self._compute(each, ctx)
            else:
                column = self.slots.get(each.argument) or Column([])
                self.slots[each.slot] = each.function(self.slots[GROUPS].values, column)
        return self

    def _compute(self, work: Compute, ctx: Context) -> None:
        inputs = {name: self.slots[slot] for name, slot in work.inputs.items()}
        column, faults = work.formula.evaluate(self.batch, inputs)
        if work.takes_numbers:
            column, others = as_numbers(column, work.formula.expression.field or work.formula.text)
            faults = dict(sorted((faults | others).items()))
        self.slots[work.slot] = column
        if faults:
            sound = Selection.without(faults, len(self.batch))
            self.slots = {slot: column.select(sound) for slot, column in self.slots.items()}
            self.batch = ctx.reject(self.batch, faults)

    def packed(self, wanted: set[int], names: list[str]) -> tuple[Any, ...]:
        slots = {slot: column.json for slot, column in self.slots.items() if slot in wanted}
        return self.batch, slots, self._can_append or self._lacks(names)

    def _lacks(self, names: list[str]) -> bool:
        """Whether it is lines, in which these would all be new at the top level."""
        return not (self.batch.has_header or "." in "".join(names) or self.batch.has_any(names))

    @classmethod
    def unpacked(cls, batch: Batch, slots: dict[int, bytes], can_append: bool) -> "_Rows":
        return cls(
            batch, {slot: Unpacked(json, b"\1" * len(batch)) for slot, json in slots.items()}, can_append
        )

    def finished(self, results: dict[str, int]) -> Batch:
        columns = {name: self.slots[slot] for name, slot in results.items()}
        if self._can_append and self.batch:  # `set` would parse the lines again to find that out
            tails = Table(columns, self.batch.numbers).tails({name: name for name in columns})
            return self.batch.extended(tails)
        return self.batch.set(columns)


def windowing(plan: Plan, fields: Sequence[str]) -> Step:
    grouping, first_work = Grouping(fields), plan.work(0)

    def begin(batch: Batch, ctx: Context) -> _Rows:
        slots = {slot: batch.column(field) for field, slot in plan.fields.items()}
        return _Rows(batch, slots | {GROUPS: Column(list(grouping.number(batch)))}).do(first_work, ctx)

    def after(number: int, stream: Iterable[_Rows], ctx: Context) -> Iterator[_Rows]:
        """The next pass, which starts when this one has ended."""
        forwards, wanted = plan.forwards(number), plan.wanted_after(number)
        work = [*(each for _, each in forwards), *plan.work(number + 1)]
        with Spool() as spool:
            for rows in stream:
                for function, each in forwards:
                    function.add(rows.slots[GROUPS].values, rows.slots[each.argument])
                spool.put(rows.packed(wanted, list(plan.results)))
            for function, _ in forwards:
                function.finish()
            for packed in spool:
                yield _Rows.unpacked(*packed).do(work, ctx)

    def in_passes(batches: Batches, ctx: Context) -> Batches:
        stream: Iterable[_Rows] = (begin(batch, ctx) for batch in batches)
        with ExitStack() as held:
            for number in range(plan.passes - 1):
                stream = after(number, stream, ctx)
                for function, _ in plan.forwards(number):
                    held.enter_context(closing(function))
            for rows in stream:
                yield rows.finished(plan.results)

    needs, touches = [*fields, *plan.needs], [*plan.fields, *plan.results]
    if plan.passes > 1:
        return Gather(in_passes, needs=needs, touches=touches)
    return Scan(lambda batch, ctx: begin(batch, ctx).finished(plan.results), needs=needs, touches=touches)
