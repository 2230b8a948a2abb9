"""A step's way to stdout, and to outputs that appear only if every step ends ok."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO, TypeVar

from gratum_cli.engine.commits.staging import Receipt, Shared, Staged, Staging
from gratum_cli.engine.signals import Signals
from gratum_cli.errors import Failure

Kind = TypeVar("Kind", bound=Shared)


@dataclass(eq=False, repr=False)
class Outputs:
    stdout: Callable[..., BinaryIO]  # takes `json_lines`: whether that is what will be written
    signals: Signals
    one_of_many: bool  # the step runs again and again, so its files must not stay open
    _staging: Staging
    pending: list[Staged]
    _receipts: list[Receipt]  # of this step, and of those around it
    _is_sound: Callable[[], bool]
    _keeps_partial: bool
    _may_be_empty: bool
    _note: Callable[[str], None]

    def stage(self, output: Staged) -> None:
        """Have this output committed once every step has ended ok, and discarded otherwise."""
        self.pending.append(output)
        self._staging.add(output, self._receipts)

    @contextmanager
    def shared(self, kind: type[Kind]) -> Iterator[Kind]:
        """The one output of this kind, which all steps add to."""
        with self._staging.lock:
            found = next((output for output in self.pending if isinstance(output, kind)), None)
            if found is None:
                self.pending.append(found := kind())
            self._staging.add(found, self._receipts)
            yield found

    def withhold(self) -> None:
        """Count no row as loaded until an output of this step is committed."""
        for receipt in self._receipts:
            receipt.committed = False

    def count_arrived(self, rows: int) -> None:
        """For a sink whose rows arrive in parts: only those counted here are loaded."""
        own = self._receipts[0]
        own.arrived = (own.arrived or 0) + rows
        if rows:  # they cannot be taken back, so the rejects that go with them must outlive a signal too
            self._staging.keeps_partial = True

    @property
    def may_commit(self) -> bool:
        return self._is_sound() or self._keeps_partial

    @property
    def salvages(self) -> bool:
        """Whether any step has --keep-partial, and so wants the rows that came before a failure."""
        return self._staging.keeps_partial

    def commit(self, at_end: bool = False) -> bool:
        """Commit what is staged so far, for later steps that need it. False if something has gone wrong."""
        if sound := self._is_sound():
            waiting = [] if at_end else [output for output in self.pending if output.waits_for_end]
            self.pending[:] = [output for output in self.pending if output not in waiting]
            self._staging.settle(self.pending, commit=True)
            self.pending += waiting
        elif self._keeps_partial:
            self._staging.commit_early([output for output in self.pending if not output.turn], self._note)
            self.pending[:] = [output for output in self.pending if output.turn]
        return sound

    def discard(self) -> None:
        self._staging.settle(self.pending, commit=False)

    @contextmanager
    def apart(self) -> Iterator[None]:
        """Meanwhile `commit` and `discard` reach only what this step and nested ones stage anew."""
        outer, self.pending = (self.pending, self.one_of_many), []
        self.one_of_many = True
        try:
            yield
        finally:
            inner, (self.pending, self.one_of_many) = self.pending, outer
            self.pending += inner

    def refuse_empty(self, target: str) -> None:
        """For a sink that got no rows and would replace data: that is how a failed download looks."""
        if self.may_commit and not self._may_be_empty:
            raise Failure(f"no rows came, so {target} was left as it is. To empty it, add --allow-empty.")
