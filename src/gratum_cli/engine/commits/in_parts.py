"""--commit-every: a sink that commits its rows in parts, as they come."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from time import monotonic
from typing import NamedTuple

from gratum_cli import ending
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.channel import in_thread
from gratum_cli.engine.pipeline import StepContext
from gratum_cli.engine.spool import Spool
from gratum_cli.engine.step import Batches, Context
from gratum_cli.errors import Abandoned, UsageError
from gratum_cli.values.spellings.durations import parse_duration


class Interval(NamedTuple):
    """The value of --commit-every."""

    rows: int | None = None
    seconds: float | None = None

    @classmethod
    def parse(cls, text: str) -> "Interval":
        if re.fullmatch("0*[1-9][0-9]*", text):
            return cls(rows=int(text))
        duration = parse_duration(text)
        if duration is None or duration.months or duration.seconds <= 0:
            raise UsageError(
                f"--commit-every takes a number of rows, or a time such as '5 seconds', not {text!r}."
            )
        return cls(seconds=min(float(duration.seconds), threading.TIMEOUT_MAX))


def commit_in_parts(
    batches: Batches, ctx: Context, every: Interval | None, write: Callable[[Batches], object]
) -> None:
    """Call `write` for each part, and commit what it stages. With no interval, call it once and no more.

    While the input is quiet, another thread makes the call. Two calls never overlap.
    """
    if every is None:
        write(batches)
        return
    assert isinstance(ctx, StepContext)
    with closing(_Parts(ctx, every, write)) as parts:
        with parts.on_time():
            for batch in batches:
                parts.add(batch)
                if not parts.may_go_on():
                    break  # on a live stream, waiting for the end would hide that nothing arrives any more
        if parts.waiting or not parts.commits:
            parts.commit()


class _Parts:
    def __init__(self, ctx: StepContext, every: Interval, write: Callable[[Batches], object]) -> None:
        self._ctx, self._every, self._write = ctx, every, write
        self._spool = Spool()
        self.waiting = self.commits = 0
        self._due: float | None = None
        self._turn = threading.Condition(threading.Lock())  # the step has it, unless it waits for input
        self._ended = False
        self._failure: BaseException | None = None
        self._tells_rest = ctx.tally.receipt.arrived is None  # a sink that counts by itself knows better
        ctx.outputs.count_arrived(0)

    def add(self, batch: Batch) -> None:
        start = 0
        while start < len(batch):
            room = self._every.rows - self.waiting % self._every.rows if self._every.rows else len(batch)
            rows = range(start, min(start + room, len(batch)))
            self._spool.put(batch if len(rows) == len(batch) else batch.take(rows))
            self.waiting, start = self.waiting + len(rows), rows.stop
            if self._every.seconds and self._due is None:
                self._due = monotonic() + self._every.seconds
                self._turn.notify()
            if self._is_due():
                self.commit()

    def may_go_on(self) -> bool:
        session = self._ctx.session
        if session.streams.look_above():
            session.inputs.upstream_ended(ending.FAULTY)
        return self._ctx.outputs.may_commit

    def _is_due(self) -> bool:
        is_full = self._every.rows is not None and self.waiting >= self._every.rows
        if not (is_full or (self._due is not None and monotonic() >= self._due)):
            return False
        # Rows wait while a field has not come, since a misspelt one would make them wrong.
        return not (self.may_go_on() and self._ctx.session.missing_fields)

    def commit(self) -> None:
        ctx, outputs, self._due = self._ctx, self._ctx.outputs, None
        if not outputs.may_commit:
            return
        before = ctx.counts
        with outputs.apart(), ExitStack() as staged:
            staged.callback(outputs.discard)
            self._write(iter(self._spool))
            with outputs.signals.shield():
                if not outputs.may_commit:
                    return
                outputs.commit()
                arrived = before.loaded + self.waiting - (ctx.counts.rejected - before.rejected)
                outputs.count_arrived(arrived - ctx.counts.loaded)
                self.commits, self.waiting = self.commits + 1, 0
        ctx.flush()
        self._spool.close()
        self._spool = Spool()

    @contextmanager
    def on_time(self) -> Iterator[None]:
        """Meanwhile a timer commits the rows that are due while the step waits for input."""
        if self._every.seconds is None:
            yield
            return
        signals = self._ctx.outputs.signals
        with signals.waking() as wake, self._turn:
            self._ctx.waiting = self._waiting
            in_thread(self._watch, (lambda: None) if self._ctx.keeps_partial else wake)
            try:
                with suppress(_Stopped):
                    yield
            finally:
                self._ended = True
                self._turn.notify()

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        signals = self._ctx.outputs.signals
        try:
            self._turn.release()
            yield
        except Abandoned:
            if self._failure is None:
                raise
        finally:
            with signals.shield():  # a commit that has begun is seen through, so that the count is exact
                self._turn.acquire()
                signals.cancel_waking()
        if self._failure:
            raise self._failure

    def _watch(self, wake: Callable[[], None]) -> None:
        with self._turn:
            while not self._ended:
                if not self._is_due():
                    self._turn.wait(None if self._due is None else max(self._due - monotonic(), 0.05))
                    continue
                try:
                    with self._ctx.resumed():
                        self.commit()
                    if not self._ctx.outputs.may_commit:
                        raise _Stopped
                except BaseException as error:
                    self._failure = error
                    wake()
                    return

    def close(self) -> None:
        self._spool.close()
        counts = self._ctx.counts
        if self._tells_rest and (left := counts.read - counts.rejected - counts.loaded):
            self._ctx.note(f"rows committed: {counts.loaded:,}; read but not committed: {left:,}")


class _Stopped(Exception):
    """Rows have become faulty, which the steps report by themselves."""
