"""Runs a user's generator over the whole stream.

While it asks for its next row, nothing can yield on its behalf. So it runs in a thread, in turns with the
step, which passes on what it has given before waiting for more input.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from gratum_cli.engine import BATCH_ROWS, REJECTION, Batch, Batches, Context, Lines, Rejected
from gratum_cli.engine.channel import Channel, in_thread
from gratum_cli.errors import Abandoned, Failure
from gratum_cli.expressions import library
from gratum_cli.expressions.faults import explain
from gratum_cli.expressions.scripting.output import Output
from gratum_cli.values import Row, counted

Function = Callable[["Rows"], Iterable[Any]]


class _Taken(Row):
    """A row that remembers how it came, since it may be changed or held before it is rejected."""

    __slots__ = ("line", "number")
    line: bytes
    number: int


class Rows(Iterator[Row]):
    """The argument of transform(rows)."""

    def __init__(self, batches: Iterable[Batch], output: Output, ctx: Context) -> None:
        self._ctx, self.unread = ctx, 0
        self._rows = self._each(batches, output)

    def __next__(self) -> Row:
        return next(self._rows)

    def reject(self, row: Row, reason: Any = "rejected", category: str = REJECTION) -> None:
        if not isinstance(row, _Taken):
            raise TypeError("rows.reject(row, reason) takes a row that came from rows, not a copy")
        try:
            library.reject(reason, category)
        except Rejected as error:
            self._ctx.reject(Lines([row.line], [row.number]), {0: error.rejection})

    def _each(self, batches: Iterable[Batch], output: Output) -> Iterator[Row]:
        for batch in batches:
            self.unread = len(batch)
            for row, line, output.position in zip(map(_Taken, batch.rows()), batch.lines(), batch.numbers):
                row.line, row.number = line, output.position
                self.unread -= 1
                yield row
        self.unread = -1


class Transform:
    def __init__(self, load: Callable[[], Function], output: Output, path: str) -> None:
        self._load, self._output, self._path = load, output, path
        self._turns = Channel[bool](1)  # whether the generator asks for a batch, or only gives rows
        self._answers = Channel[Batch | None](1)

    def run(self, batches: Batches, ctx: Context) -> Batches:
        rows = Rows(iter(lambda: self._pause(asks=True), None), self._output, ctx)
        # It is loaded in the thread too, for objects that are tied to theirs.
        thread = in_thread(self._turns.end_after, lambda: self._generate(self._load(), rows))
        try:
            for asks in self._turns:
                yield self._output.take()
                self._answers.put(next(batches, None) if asks else None)
            yield self._output.take()
        finally:
            self._turns.close()
            self._answers.end(Abandoned())
            thread.join(1.0 if ctx.outputs.signals.interrupted else None)
        ctx.count_read(-max(rows.unread, 0))  # they came along, but were not asked for
        read, loaded, rejected = ctx.counts
        # Nothing tells a row that was dropped from one that was copied, or merged into another.
        if (fewer := read - loaded - rejected) > 0:
            ctx.note(
                f"transform gave {counted(fewer)} fewer than it took; "
                "rows.reject(row, reason) accounts for a row that it drops"
            )

    def _generate(self, function: Function, rows: Rows) -> None:
        """An exception ends a generator, and with it the step."""
        output = self._output
        try:
            for row in function(rows):
                output.emit(row)
                if rows.unread == 0 or len(output.rows) >= BATCH_ROWS:  # the next may be long in coming
                    self._pause(asks=False)
        except Exception as error:
            raise Failure(
                f"{self._path}: transform failed at row {output.position}: {explain(error, {}).reason}."
            ) from error

    def _pause(self, asks: bool) -> Batch | None:
        self._turns.put(asks)
        return self._answers.get()
