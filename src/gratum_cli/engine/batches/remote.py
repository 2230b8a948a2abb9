"""Rows that stayed in a worker."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.lines import Lines

Render = Callable[[Batch], Batch]  # it can be pickled, and has no effects


class Remote(Lines):
    """Only their count has come, and what the worker `made` of them for the one step that gets this batch."""

    def __init__(self, size: int, made: Any) -> None:
        super().__init__(b"", range(1, size + 1))
        self.made = made

    def __reduce__(self) -> tuple[Any, ...]:
        return Remote, (len(self), self.made)

    def load(self, fields: Iterable[str]) -> None:
        pass

    def json(self) -> bytes:
        raise RuntimeError("these rows are in a worker")


class Renderable(Iterator[Batch]):
    """A sink's input. The sink may `ask` that workers render the batches to come, and may then get either."""

    def __init__(self, batches: Iterator[Batch], ask: Callable[[Render], None]) -> None:
        self._batches, self.ask = batches, ask

    def __next__(self) -> Batch:
        return next(self._batches)


def ask_workers(batches: Iterable[Batch], render: Render) -> None:
    if isinstance(batches, Renderable):
        batches.ask(render)


def passed_on(given: Iterable[Batch], same: Iterator[Batch]) -> Iterator[Batch]:
    """For a generator that gives the `same` batches and only counts them."""
    return Renderable(same, given.ask) if isinstance(given, Renderable) else same


def as_json(batch: Batch) -> Batch:
    return batch.with_lines(batch.json())
