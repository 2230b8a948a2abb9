"""The account of a step's rows, and the verdict on it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from gratum_cli.engine.commits.staging import Receipt
from gratum_cli.engine.nesting.in_turn import InTurn
from gratum_cli.engine.rejections import Allowance, Fault
from gratum_cli.engine.step import Sink, Step
from gratum_cli.values import counted

SHOWN_FAULTS = 3
SHOWN_NOTES = 20
FEW_FAULTS = 20  # so few are excused by being kept, even where they are most of the rows


class Tally:
    def __init__(self, step: Step, parent: "Tally | None", default: Allowance | None) -> None:
        self.step, self.parent = step, parent
        self.stands_for_others = isinstance(step, InTurn)
        self.has_input = step.takes_rows
        self.received = 0
        self.given = 0
        self.rejections: Counter[str] = Counter()
        self.seconds = 0.0
        self.notes: dict[str, None] = {}
        self.first_faults: list[str] = []
        self.failures: list[tuple[str, str]] = []  # the command, and the reason
        self.faults = 0  # those that this step must answer for, nested ones too
        self.unkept_faults = 0
        self.nested_rows = 0
        self.strict = False  # every rejection is a fault, kept or not
        # For a step with a report of its own: it hears of the faults, and may have no note quote its data.
        self.listener: Callable[[Sequence[Fault]], None] | None = parent.listener if parent else None
        self.discreet: bool = bool(parent and parent.discreet)
        self.status = 0  # the exit status of a step that ends ok
        self.ended = False
        self.finished = False  # it ended without breaking
        self.receipt = Receipt()
        self.sees_part = False  # it gets only some of its rows, as in a worker
        self.children: list[Tally] = []  # only of a step that stands for others
        self.allowed_above: bool = bool(parent and (parent.allowance or parent.allowed_above))
        self.allowance: Allowance | None = step.settings.allowance or (
            None if self.allowed_above or self.stands_for_others else default
        )
        if parent and parent.stands_for_others:
            parent.children.append(self)

    @property
    def rejected(self) -> int:
        return self.rejections.total()

    @property
    def read(self) -> int:
        if self.children:
            return self.children[0].read
        return self.received if self.has_input else self.given + self.rejected

    @property
    def loaded(self) -> int:
        if self.children:
            return self.children[-1].loaded
        if self.receipt.arrived is not None:
            return self.receipt.arrived
        if isinstance(self.step, Sink):
            return 0 if self.withheld else self.read - self.rejected
        return self.given

    @property
    def withheld(self) -> bool:
        """Whether it is a sink whose rows were not committed."""
        if self.receipt.arrived is not None:
            return self.read > self.rejected + self.receipt.arrived
        return isinstance(self.step, Sink) and not self.receipt.committed and self.read > self.rejected

    @property
    def over_allowance(self) -> bool:
        """Whether it has too many faults. A share can only be judged at the end."""
        if self.allowance:
            # A check's share is of the rows that it checked, not of those that they refer to.
            rows = self.read if self.strict else max(self.read, self.nested_rows)
            return (self.ended or not self.allowance.is_share) and not self.allowance.allows(
                self.faults, rows
            )
        return (self.unkept_faults > 0 or self.mostly_faulty) and not self.allowed_above

    @property
    def mostly_faulty(self) -> bool:
        """Then the input is not what the step was meant for, and keeping the rows is no excuse."""
        judged = self.ended and not self.sees_part and not self.stands_for_others
        return judged and self.faults > FEW_FAULTS and 2 * self.faults > max(self.read, self.nested_rows)

    @property
    def faulty(self) -> bool:
        return bool(self.failures) or self.over_allowance

    def anything_faulty(self) -> bool:
        """Whether this step, one beside it or one around it is known to be faulty."""
        beside = self.parent.children if self.parent else []
        around = self.parent is not None and self.parent.anything_faulty()
        return self.faulty or around or any(tally.faulty for tally in beside)

    def add(self, counts: Mapping[str, int], faults: int, kept: bool) -> None:
        kept = kept and not self.strict
        self.rejections.update(counts)
        self.faults += faults
        self.unkept_faults += 0 if kept else faults
        if self.parent:
            self.parent.add(counts, 0 if self.allowance else faults, kept)

    def absorb(self, part: "Tally") -> None:
        """Take over what a worker has counted."""
        self.add(part.rejections, part.faults - part.unkept_faults, kept=True)
        self.add({}, part.unkept_faults, kept=False)
        self.nested_rows += part.nested_rows
        for fault in part.first_faults:
            self._show(fault)
        for note in part.notes:
            self.note(note)
        for command, reason in part.failures:
            self.fail(reason, command)

    def show(self, faults: Sequence[Fault]) -> None:
        if self.listener:
            self.listener(faults)
            return
        for number, origin, rejection in faults:
            if len(self.first_faults) >= SHOWN_FAULTS:
                return
            place = f"{origin}, line {number}" if origin else f"row {number}"
            self._show(f"{place}: {rejection.reason}")

    def _show(self, fault: str) -> None:
        if len(self.first_faults) < SHOWN_FAULTS:
            self.first_faults.append(fault)
        if self.parent:
            self.parent._show(
                fault if self.parent.stands_for_others else f"{self.step.settings.command}: {fault}"
            )

    def note(self, text: str) -> None:
        if self.discreet:
            return
        if len(self.notes) < SHOWN_NOTES:
            self.notes[text] = None
        if self.parent and not self.parent.stands_for_others:
            self.parent.note(text)

    def fail(self, reason: str, command: str | None = None) -> None:
        command = command or self.step.settings.command
        if len(self.failures) < SHOWN_NOTES:
            self.failures.append((command, reason))
        if self.parent:
            self.parent.fail(reason, command)

    def complaints(self) -> list[tuple[str, str]]:
        """Each command that makes this step faulty, and why."""
        if not self.over_allowance:
            return list(self.failures)
        culprits = [step for step in self.children if step.over_allowance and not step.allowance] or [self]
        return [*self.failures, *((step.step.settings.command, step.verdict()) for step in culprits)]

    def end(self) -> None:
        self.ended = True
        if self.parent:
            self.parent.status = self.parent.status or self.status
            if self.over_allowance and (self.allowance or not self.unkept_faults):
                self.parent.fail(self.verdict(), self.step.settings.command)

    def verdict(self) -> str:
        """Why the step is over its allowance, and how to go on."""
        first = f"{self.first_faults[0]}. " if self.first_faults else ""
        rows = counted(self.faults, "faulty row")
        if self.allowance:
            return f"{first}{rows}: more than --max-rejects allows."
        if self.strict:
            return f"{first}{rows}. Allow some with --max-rejects N."
        if self.mostly_faulty:
            return f"{first}{rows}, which is most of them. Only --max-rejects allows that."
        return f"{first}Keep such rows with --rejects FILE, or allow them with --max-rejects N."
