"""What operators are written against: six kinds of step, and the context that a running step is given.

A step turns batches into batches. It knows nothing of who runs it, of rejects files or of exit codes.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol, Self

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.batches.remote import Remote
from gratum_cli.engine.commits.outputs import Outputs
from gratum_cli.engine.inputs import Inputs
from gratum_cli.engine.passing import Passing, forgets, keeps
from gratum_cli.engine.rejections import IGNORE_ROW, INVALID_FORMAT, Allowance, Fault, Rejection
from gratum_cli.values.data_types import DataType, Types

Batches = Iterator[Batch]
# Every process pays for the methods that a dataclass generates, so those here go without eq and repr.


class Hazard(Enum):
    """Why a step may not run ahead in the workers that read its source."""

    EFFECTS = auto()  # its code may do more than give a result
    POSITION = auto()  # its code uses NR
    INPUT = auto()  # it reads a file, or runs a pipeline, of its own


@dataclass(eq=False, repr=False)
class Settings:
    """What the command line says of a step, beside its own arguments."""

    command: str = ""
    name: str = ""
    quiet: bool = False
    stats: str | None = None
    missing_ok: bool = False
    keep_partial: bool = False
    allowance: Allowance | None = None
    on_reject: "Sequence[Step]" = ()
    label: str = ""  # which rows these are, where a command has several inputs
    recipe: "Callable[[], Step] | None" = None  # makes the step again in another process
    hazards: Collection[Hazard] = ()


@dataclass(eq=False, repr=False)
class Step(ABC):
    """Made by a command's declaration, which does no I/O on data, and run once."""

    _: KW_ONLY
    needs: Sequence[str] = ()  # fields that some row must have
    patterns: Sequence[str] = ()  # those of them that any field which matches will do for
    touches: Sequence[str] = ()  # other fields that it reads or writes, to be decoded in the same pass
    takes_rows: bool = True
    gives_rows: bool = True
    skips_absent: bool = False  # a listed field that a row lacks means nothing to it, so patterns can stream
    asks_workers: bool = False  # it may have them render its input, as any sink may
    drains: bool = False  # it finishes its input even when its reader has gone
    types: Passing = forgets  # what becomes of the types of its columns
    settings: Settings = field(default_factory=Settings)

    @abstractmethod
    def run(self, batches: Batches, ctx: "Context") -> Iterable[Batch]: ...

    def passing(self, types: Passing) -> Self:
        self.types = types
        return self


@dataclass(eq=False, repr=False)
class Source(Step):
    """Gives rows, and takes none."""

    read: Callable[["Context"], Iterable[Batch]]
    takes_rows: bool = field(default=False, kw_only=True)

    def run(self, batches: Batches, ctx: "Context") -> Iterable[Batch]:
        return self.read(ctx)


@dataclass(eq=False, repr=False)
class Scan(Step):
    """Gives one batch for each that it takes, with the `numbers` of the rows that it came from.

    It sees every batch, in order, so it may remember earlier rows. Where that batch could be large,
    `each` may give it in parts.
    """

    each: Callable[[Batch, "Context"], Batch | Batches]
    start: Callable[["Context"], object] = lambda ctx: None  # before the first batch, even if none comes
    end: Callable[["Context"], object] = lambda ctx: None  # however it ends

    def run(self, batches: Batches, ctx: "Context") -> Iterable[Batch]:
        self.start(ctx)
        try:
            for batch in batches:
                made = batch.made.play(batch, ctx) if isinstance(batch, Remote) else self.each(batch, ctx)
                yield from [made] if isinstance(made, Batch) else made
        finally:
            self.end(ctx)

    def is_holding(self) -> bool:
        """Whether it has kept rows back, to give them with a later batch."""
        return False


class PureMap(Scan):
    """A scan that remembers nothing from row to row, so that any worker may take any batch."""


class Learning(Scan):
    """A scan that is pure once it has learnt from the start of the stream. Workers are taught the same."""

    @abstractmethod
    def lesson(self) -> Any:
        """What it has learnt, in a form that can be pickled. None while it is still learning."""

    @abstractmethod
    def learn(self, lesson: Any) -> None: ...


@dataclass(eq=False, repr=False)
class Gather(Step):
    """Takes the whole stream, and gives rows when it likes: `work` is a generator."""

    work: Callable[[Batches, "Context"], Iterable[Batch]]

    def run(self, batches: Batches, ctx: "Context") -> Iterable[Batch]:
        return self.work(batches, ctx)


class Partial(Protocol):
    """A running result, of which workers can make parts."""

    def __len__(self) -> int:
        """How many groups it holds."""

    def add(self, batch: Batch, ctx: "Context") -> None: ...

    def release(self) -> Any:
        """All that it has taken in, in a form that can be pickled. It then starts afresh."""

    def merge(self, later: Any) -> None:
        """Take in what another has released, as if its rows came now."""


@dataclass(eq=False, repr=False)
class Fold(Step):
    """Adds the whole stream to a running result, and then gives the rows that `finish` makes of it."""

    partial: Partial
    finish: Callable[["Context"], Iterable[Batch]]
    header_will_do: bool = False  # once it has had a header that holds for all rows, it reads no more

    def run(self, batches: Batches, ctx: "Context") -> Iterable[Batch]:
        for batch in batches:
            if isinstance(batch, Remote):
                batch.made.play(batch, ctx)
            else:
                self.partial.add(batch, ctx)
            if self.header_will_do and ctx.reading.knows_columns:
                break
        yield from self.finish(ctx)


@dataclass(eq=False, repr=False)
class Sink(Step):
    """Puts the rows somewhere. If it `gives_rows`, they are what `write` returns."""

    write: Callable[[Batches, "Context"], Iterable[Batch] | None]
    gives_rows: bool = field(default=False, kw_only=True)

    def run(self, batches: Batches, ctx: "Context") -> Iterable[Batch]:
        yield from self.write(batches, ctx) or ()


def requiring(fields: Sequence[str], label: str) -> Step:
    """For the end of a nested pipeline, whose rows must have these fields."""
    return PureMap(lambda batch, ctx: batch, needs=fields, types=keeps, settings=Settings(label=label))


@dataclass(eq=False, repr=False)
class Reading:
    """What a source and the steps below it tell each other."""

    wanted: Sequence[str] = ()  # the fields that the steps will ask for
    fixed_columns: bool = False  # all rows have the same fields
    knows_columns: bool = False  # the step has been given the header of such rows
    source_field: str | None = None  # the field that tells each row's file
    line_field: str | None = None
    from_stdin: bool = False  # there is no source: the step's rows are the JSON Lines on stdin
    audited: bool = False  # a check judges the rows, so nothing may be mended in silence
    cluster: str | None = None  # the Dask scheduler whose workers are to read the files
    passes_through: bool = False  # the source gives the batches of its files as they are
    types: dict[str, DataType] = field(default_factory=dict)  # of the columns that it gives, if it knows
    _disputed: set[str] = field(default_factory=set)

    def add_types(self, types: Types) -> None:
        """Those of one more file or result. A column whose type differs between them has none."""
        self._disputed |= {name for name, found in types.items() if self.types.get(name, found) != found}
        self.types = {
            name: found for name, found in {**self.types, **types}.items() if name not in self._disputed
        }


class Counts(NamedTuple):
    read: int
    loaded: int
    rejected: int


class Verdict(NamedTuple):
    """How a step stands so far."""

    complaints: Sequence[str]  # its own reasons to fail
    faults_allowed: bool  # --max-rejects covers its faulty rows
    upstream_faulty: bool  # a step in another process is faulty
    anything_faulty: bool  # this step is, or one beside or around it
    allowance: Allowance | None  # that of --max-rejects, here or around it


class Context(ABC):
    """All that a running step can do, beside giving rows."""

    name: str  # the step's, in summaries
    quiet: bool
    missing_ok: bool
    keeps_partial: bool
    reading: Reading
    inputs: Inputs
    outputs: Outputs

    @abstractmethod
    def keep(self, batch: Batch, mask: Iterable[int], reason: str, category: str = IGNORE_ROW) -> Batch:
        """The rows whose flag is True. The others are rejected, all for one reason."""

    @abstractmethod
    def reject(self, batch: Batch, rejections: Mapping[int, Rejection]) -> Batch:
        """The batch without the rows at these indexes, which are rejected."""

    @abstractmethod
    def reject_text(
        self, text: str, number: int, reason: str, origin: str | None = None, category: str = INVALID_FORMAT
    ) -> None:
        """Reject input that never became a row."""

    @abstractmethod
    def flush(self) -> None:
        """Pass the rejections on now, rather than with the next batch."""

    @abstractmethod
    def note(self, text: str) -> None:
        """Say under the summary what the step assumed."""

    @abstractmethod
    def say(self, text: str) -> None:
        """Show text now, on stderr."""

    @abstractmethod
    def warn(self, text: str) -> None:
        """Show a message now, under the command's name."""

    @abstractmethod
    def fail(self, reason: str) -> None:
        """Go on to the end, but let nothing be committed."""

    @abstractmethod
    def exit_with(self, status: int) -> None:
        """The exit status, should all end ok."""

    @abstractmethod
    def run(
        self, steps: Sequence[Step], batches: Iterable[Batch] | None = None, keep_numbers: bool = False
    ) -> Generator[Batch, None, None]:
        """The rows of a nested pipeline, whose rejections count here.

        With `keep_numbers` its steps do not count rows afresh.
        """

    @abstractmethod
    def types(self) -> Types:
        """The known types of the step's input. Most are known with the first batch, and all at its end."""

    @abstractmethod
    def count_read(self, rows: int) -> None:
        """Count rows that the step fetched itself, or take back (below 0) some that it left unused."""

    @property
    @abstractmethod
    def counts(self) -> Counts: ...

    @abstractmethod
    def audit(self, listener: Callable[[Sequence[Fault]], None], show_values: bool) -> None:
        """For a step with a report of its own: every rejection is a fault, and goes to `listener`."""

    @abstractmethod
    def verdict(self) -> Verdict: ...

    @abstractmethod
    def resumed(self, timed: bool = True) -> AbstractContextManager[None]:
        """For work after the step has ended, as in a commit, whose time and errors are still its own."""
