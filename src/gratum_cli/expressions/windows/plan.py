"""What a window has to compute, and in which pass over the rows.

Every value goes into a numbered slot, which holds a column for the batch at hand.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gratum_cli.engine import Scope
from gratum_cli.errors import UsageError
from gratum_cli.expressions.aggregates import aggregate
from gratum_cli.expressions.aggregates.formula import PYTHONS_TOO, Call, Formula
from gratum_cli.expressions.windows import backward, forward
from gratum_cli.expressions.windows.backward import Backward
from gratum_cli.expressions.windows.forward import Forward
from gratum_cli.values import show, splits


class _Form(NamedTuple):
    make: Callable[..., Backward | Forward]
    required: tuple[str, ...] = ("EXPR",)
    optional: tuple[str, ...] = ()


FUNCTIONS = {
    "cumsum": _Form(backward.CumulativeSum),
    "cummin": _Form(backward.CumulativeMin),
    "cummax": _Form(backward.CumulativeMax),
    "lag": _Form(backward.Lag, optional=("ROWS", "DEFAULT")),
    "lead": _Form(forward.Lead, optional=("ROWS", "DEFAULT")),
    "rank": _Form(forward.Rank),
    "dense_rank": _Form(forward.DenseRank),
    "row_number": _Form(backward.RowNumber, ()),
    "moving_mean": _Form(backward.MovingMean, ("EXPR", "ROWS")),
    "moving_sum": _Form(backward.MovingSum, ("EXPR", "ROWS")),
}
_ALL = [*FUNCTIONS, *aggregate.FUNCTIONS]
_IN_AGGREGATES = [name for name in _ALL if name not in PYTHONS_TOO]  # as in group-by
GROUPS = 0  # the slot that has each row's group


class Turn(NamedTuple):
    """When a slot can be filled."""

    passes: int = 0  # over all rows, before it
    calls: int = 0  # one inside another, before it in its pass


@dataclass
class Compute:
    slot: int
    turn: Turn
    formula: Formula
    inputs: dict[str, int]  # the slot of each field and call that it reads
    takes_numbers: bool


@dataclass
class Apply:
    slot: int
    turn: Turn  # that of its argument
    function: Backward | Forward
    argument: int


class Plan:
    def __init__(self, texts: Sequence[str], scope: Scope) -> None:
        self._scope = scope
        self._turns = [Turn()]
        self._calls: dict[str, int] = {}
        self._read: set[str] = set()
        self.fields: dict[str, int] = {}  # of the input
        self.needs: list[str] = []
        self.results: dict[str, int] = {}
        self.computes: list[Compute] = []
        self.applies: list[Apply] = []
        for text in texts:
            name, code = aggregate.split_named(text, _ALL)
            self.results[name] = self._compute(Formula(code, scope, _ALL))
            if name in self._read:  # the same text now means something else
                self._calls.clear()
        self.passes = 1 + max(turn.passes for turn in self._turns)

    def work(self, number: int) -> list[Compute | Apply]:
        """That of one pass. Arguments come first, so that a row with a bad one reaches no function."""
        backwards = [each for each in self.applies if isinstance(each.function, Backward)]
        work: list[Compute | Apply] = [*self.computes, *backwards]
        return sorted((each for each in work if each.turn.passes == number), key=lambda each: each.turn)

    def forwards(self, number: int) -> list[tuple[Forward, Apply]]:
        """The functions that take in the rows at the end of one pass, and give results in the next."""
        fed = (each for each in self.applies if each.turn.passes == number)
        return [(each.function, each) for each in fed if isinstance(each.function, Forward)]

    def wanted_after(self, number: int) -> set[int]:
        computes = (each for each in self.computes if each.turn.passes > number)
        rereads = (each.argument for function, each in self.forwards(number) if function.rereads)
        inputs = (slot for each in computes for slot in each.inputs.values())
        return {GROUPS, *self.results.values(), *rereads, *inputs}

    def _slot(self, turn: Turn) -> int:
        self._turns.append(turn)
        return len(self._turns) - 1

    def _compute(self, formula: Formula, takes_numbers: bool = False) -> int:
        inputs = {name: self._apply(call) for name, call in formula.calls.items()}
        for field in formula.touches:
            self._read.update(names := [field, *dict(splits(field))])
            if made := [name for name in names if name in self.results]:
                inputs[made[0]] = self.results[made[0]]
                continue
            if field not in self.fields:
                self.fields[field] = self._slot(Turn())
            inputs[field] = self.fields[field]
            self.needs += [field] * (field in formula.needs)
        turn = max(map(self._turns.__getitem__, inputs.values()), default=Turn())
        self.computes.append(Compute(slot := self._slot(turn), turn, formula, inputs, takes_numbers))
        return slot

    def _apply(self, call: Call) -> int:
        if call.text not in self._calls:
            function = self._function(call)
            argument = GROUPS
            if call.arguments:
                inner = _ALL if call.function in FUNCTIONS else _IN_AGGREGATES
                formula = Formula(call.arguments[0], self._scope, inner)
                argument = self._compute(formula, function.takes_numbers)
            turn = self._turns[argument]
            after = (
                Turn(turn.passes + 1) if isinstance(function, Forward) else Turn(turn.passes, turn.calls + 1)
            )
            self._calls[call.text] = self._slot(after)
            self.applies.append(Apply(self._calls[call.text], turn, function, argument))
        return self._calls[call.text]

    def _function(self, call: Call) -> Backward | Forward:
        if call.function not in FUNCTIONS:
            return forward.OverGroup(aggregate.starter(call, self._scope)(), bool(call.arguments))
        make, required, optional = FUNCTIONS[call.function]
        if not len(required) <= len(call.arguments) <= len(required) + len(optional):
            form = ", ".join(required) + "".join(f"[, {name}]" for name in optional)
            hint = " For the highest first, write a minus: rank(-score)." * ("rank" in call.function)
            raise UsageError(f"{show(call.text)} is not of the form {call.function}({form}).{hint}")
        settings = [aggregate.constant(text, self._scope, call.function) for text in call.arguments[1:]]
        if settings and (type(settings[0]) is not int or settings[0] < 1):
            raise UsageError(f"{call.function} takes a number of rows from 1 up, not {call.arguments[1]}.")
        return make(*settings)
