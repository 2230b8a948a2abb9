"""Steps pull their input; a Feed lets one push batches to a pipeline instead."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.channel import Channel, in_thread
from gratum_cli.engine.step import Context, Step
from gratum_cli.errors import Abandoned


class Feed:
    """Runs `consume` in a thread. Leaving the `with` block ends its input, or abandons it after an error."""

    def __init__(
        self, consume: Callable[[Iterator[Batch]], Iterable[object]], steps: Sequence[Step], ctx: Context
    ) -> None:
        self._consume, self._steps, self._ctx = consume, steps, ctx
        self._input = Channel[Batch](2)
        self._outcome = Channel[bool](1)  # that it is ready for rows, and then how it ended

    def __enter__(self) -> "Feed":
        self._thread = in_thread(self._outcome.end_after, self._work)
        self._outcome.get()  # so that a target that cannot be written fails before any row moves
        return self

    def put(self, batch: Batch) -> None:
        if not self._input.put(batch):  # the pipeline has stopped early, or failed
            self._outcome.get()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # After a signal it gets little time, unless it has something to commit. The session cleans up.
        keeps = self._ctx.outputs.salvages or any(step.settings.keep_partial for step in self._steps)
        self._input.end(None if error is None else Abandoned())
        self._thread.join(1.0 if self._ctx.outputs.signals.interrupted and not keeps else None)
        if error is None and not self._thread.is_alive():
            self._outcome.get()

    def _work(self) -> None:
        with closing(self._input):
            deque(self._consume(self._batches()), maxlen=0)

    def _batches(self) -> Iterator[Batch]:
        self._outcome.put(True)
        yield from self._input
