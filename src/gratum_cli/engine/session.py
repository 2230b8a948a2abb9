"""What the steps of one process share: its standard streams, and the outputs that wait to be committed."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, BinaryIO, Protocol

from gratum_cli import ending
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.rejections import Allowance
from gratum_cli.errors import Interrupted, UpstreamFailure

if TYPE_CHECKING:
    from gratum_cli.engine.context import Context
    from gratum_cli.engine.tally import Tally


class Staged(Protocol):
    """Output that is written, but not yet in place."""

    def commit(self) -> None: ...

    def discard(self) -> None:
        """Leave no trace. Called last in every case, so it does nothing after a commit."""


class Streams(Protocol):
    """The standard streams, as the command line lends them."""

    def input(self) -> BinaryIO: ...

    def rows(self, ctx: "Context", fields: Sequence[str]) -> Iterator[Batch]: ...

    def output(self, json_lines: bool = False) -> BinaryIO: ...

    def say(self, text: str) -> None: ...


@dataclass
class Session:
    streams: Streams
    allowance: Allowance | None = None  # for steps that have none of their own
    keep: Callable[[Batch], None] | None = None  # likewise, for their rejected rows
    upstream_faulty: bool = False
    interrupted: bool = False
    is_worker: bool = False  # it sees only part of a step, and so cannot judge it
    keeps_rejections: bool = False  # it runs --on-reject, for which no rows are a sound result
    keeps_partial: bool = False  # some step has --keep-partial
    in_shell_pipe: bool = False  # so it knows neither all the inputs nor how the steps below end
    staged: list[Staged] = field(default_factory=list)
    over_inputs: list[Staged] = field(default_factory=list)  # outputs that wait for every step to end ok
    inputs: set[Hashable] = field(default_factory=set)  # the files and databases that were read
    stats: "list[Context]" = field(default_factory=list)  # the steps that were given --stats
    # Shared with the sessions that threads derive from this one:
    unsettled: dict[int, Staged] = field(default_factory=dict)  # all outputs, wherever they are staged
    awaiting: "dict[int, list[Tally]]" = field(default_factory=dict)  # the steps whose rows each holds
    inputs_wait: list[Callable[[], bool]] = field(default_factory=list)  # for each pipe that is read
    doubts: dict[object, str] = field(default_factory=dict)  # the errors that stand if no more rows come
    lock: threading.RLock = field(default_factory=threading.RLock)
    _shielded: bool = False
    _postponed: Interrupted | None = None

    def hear(self, upstream: int) -> None:
        """Take on the ending of a step in another process."""
        if upstream == ending.BROKEN:
            raise UpstreamFailure
        if upstream == ending.FAULTY:
            self.upstream_faulty = True
            ending.mark(ending.FAULTY)

    def doubt(self, owner: object, error: str | None) -> None:
        """While a field has not come, a step below that stops early must not take the rows for sound."""
        if error or self.doubts.pop(owner, None):
            self.doubts.update({owner: error} if error else {})
            if not self.is_worker:
                ending.mark(ending.DOUBTFUL, on=bool(self.doubts))

    def interrupt(self, signal: int, _frame: object = None) -> None:
        self.interrupted = True
        if not self._shielded:
            raise Interrupted(signal)
        self._postponed = Interrupted(signal)

    @contextmanager
    def shield(self, on: bool = True) -> Iterator[None]:
        """Hold signals back during work that must not be cut in half, or let them through again."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        before, self._shielded = self._shielded, on
        try:
            self._deliver()
            yield
        finally:
            self._shielded = before
        self._deliver()

    def ignore_signals(self) -> None:
        """From here on the step only ends, which a signal must not cut short."""
        self._shielded, self._postponed = True, None

    def _deliver(self) -> None:
        if self._postponed and not self._shielded:
            interruption, self._postponed = self._postponed, None
            raise interruption

    def settle(self, staged: list[Staged], commit: bool) -> None:
        """Put these outputs in place, or drop them."""
        with self.shield():
            outputs, staged[:] = staged[:], []
            try:
                for output in outputs if commit else ():
                    output.commit()
                    for tally in self.awaiting.pop(id(output), ()):
                        tally.uncommitted = False
            finally:
                for output in outputs:
                    self.unsettled.pop(id(output), None)
                    self.awaiting.pop(id(output), None)
                    output.discard()

    def commit_early(self, staged: list[Staged], say: Callable[[str], None] | None) -> None:
        """Commit although a step has failed, or yet may. That must not cost the rows of an input.

        `say` is told of any copy that is kept of them. Without it, none is needed.
        """
        with self.shield():
            for output in staged[:]:
                if say and self.in_shell_pipe and hasattr(output, "back_up") and (copy := output.back_up()):
                    say(f"rows that it replaces are kept in {copy}")
                if not self.inputs.isdisjoint(getattr(output, "replaces", ())):
                    staged.remove(output)
                    self.over_inputs.append(output)
            self.settle(staged, commit=True)

    def discard_all(self) -> None:
        """Also the outputs of threads that were left in the middle of their work."""
        self.settle(self.staged, commit=False)
        self.settle(self.over_inputs, commit=False)
        self.settle(list(self.unsettled.values()), commit=False)
