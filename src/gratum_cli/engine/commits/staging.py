"""Outputs that are written but not yet in place, and the commit that puts them there."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Self

from gratum_cli.engine.inputs import Inputs
from gratum_cli.engine.signals import Signals


class Staged(ABC):
    turn = 0  # outputs commit in this order; what acts on the success of others has a turn above 0
    waits_for_end = False  # so that no step's own commit takes it along, as that of `save --emit` would

    only_adds = False  # what it overwrites is all still there afterwards

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def discard(self) -> None:
        """Leave no trace. Called last in every case, so it does nothing after a commit."""

    def replaces(self) -> Collection[Hashable]:
        """What the commit overwrites, named as for `Inputs.add`."""
        return ()

    def back_up(self) -> str | None:
        """Have the commit keep what it overwrites, if it can, and return the name of that copy."""
        return None


class Shared(Staged):
    """An output that many steps add to. It may refuse rows, so it commits before the others."""

    @abstractmethod
    def absorb(self, other: Self) -> None:
        """Take over all the work of one that was staged apart, so that they commit as one."""


@dataclass(eq=False, repr=False)
class Receipt:
    """Whether a step's rows have arrived, or still wait in an output or were discarded with it."""

    committed: bool = True
    arrived: int | None = None  # the count so far, of a sink whose rows arrive in parts


class Staging:
    """All the outputs of a process, in whichever step or thread they wait."""

    def __init__(self, inputs: Inputs, signals: Signals) -> None:
        self._inputs, self._signals = inputs, signals
        self.lock = threading.RLock()
        self.keeps_partial = False  # some step has --keep-partial
        self.over_inputs: list[Staged] = []  # they wait until every step has ended ok
        self._unsettled: dict[Staged, list[Receipt]] = {}

    def add(self, output: Staged, receipts: Iterable[Receipt]) -> None:
        self._unsettled.setdefault(output, []).extend(receipts)

    def settle(self, staged: list[Staged], commit: bool) -> None:
        """Put these outputs in place, or drop them."""
        with self._signals.shield():
            outputs, staged[:] = _in_order(staged), []
            try:
                for output in outputs if commit else ():
                    output.commit()
                    for receipt in self._unsettled.get(output, ()):
                        receipt.committed = True
            finally:
                for output in outputs:
                    self._unsettled.pop(output, None)
                    output.discard()

    def commit_early(self, staged: list[Staged], note: Callable[[str], None] | None) -> None:
        """Commit although a step has failed, or yet may. That must not cost the rows of an input.

        `note` is told of any copy that is kept of them. Without it, none is needed.
        """
        with self._signals.shield():
            for output in [output for output in staged if not output.only_adds]:
                if note and self._inputs.in_shell_pipe and (copy := output.back_up()):
                    note(f"rows that it replaces are kept in {copy}")
                if not self._inputs.identities.isdisjoint(output.replaces()):
                    staged.remove(output)
                    self.over_inputs.append(output)
            self.settle(staged, commit=True)

    def discard_all(self) -> None:
        """Also the outputs of threads that were left in the middle of their work."""
        self.settle(list(self._unsettled), commit=False)


def _in_order(staged: Iterable[Staged]) -> list[Staged]:
    outputs = sorted(staged, key=lambda output: (output.turn, not isinstance(output, Shared)))
    firsts: dict[type, Shared] = {}
    for output in outputs:
        if isinstance(output, Shared) and (first := firsts.setdefault(type(output), output)) is not output:
            first.absorb(output)
    return outputs
