"""A step turns batches into batches. It never touches stdin, stdout, rejects files or exit codes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.rejections import Allowance

if TYPE_CHECKING:
    from gratum_cli.engine.context import Context

Batches = Iterator[Batch]


@dataclass
class Settings:
    """What the options that all commands share have asked for."""

    command: str = ""
    name: str = ""
    quiet: bool = False
    stats: str | None = None
    missing_ok: bool = False
    keep_partial: bool = False
    allowance: Allowance | None = None
    on_reject: "Sequence[Step]" = ()


@dataclass
class Step:
    """Made by a command's declaration, which does no I/O on data; run once."""

    run: Callable[[Batches, "Context"], Iterable[Batch]]
    needs: Sequence[str] = ()  # fields that some row must have
    touches: Sequence[str] = ()  # other fields that it reads or writes, to be decoded in the same pass
    label: str = ""  # which rows those are, where a command has several inputs
    takes_rows: bool = True
    gives_rows: bool = True
    is_sink: bool = False
    drains: bool = False  # finishes its input even when its reader has gone
    repeats: bool = False  # runs its nested pipeline again and again
    inner: "Sequence[Step]" = ()  # the steps that it only stands for, which report for themselves
    each: Callable[[Batch, "Context"], Batch] | None = None  # set if it works row by row
    is_holding: Callable[[], bool] = bool  # whether such a step has kept rows back, to give them later
    stateless: bool = False  # no row depends on another, so any worker may take any batch
    local: "Step | None" = None  # if it spreads its work: what each worker runs
    settings: Settings = field(default_factory=Settings)
    recipe: "Callable[[], Step] | None" = None  # makes this step again in another process


def source(read: Callable[["Context"], Iterable[Batch]], **traits: Any) -> Step:
    return Step(lambda _, ctx: read(ctx), takes_rows=False, **traits)


def row_by_row(each: Callable[[Batch, "Context"], Batch], stateless: bool = True, **traits: Any) -> Step:
    """A step whose output for a batch comes at once, with the `numbers` of the rows it came from."""

    def run(batches: Batches, ctx: "Context") -> Batches:
        return (each(batch, ctx) for batch in batches)

    return Step(run, each=each, stateless=stateless, **traits)


def sink(write: Callable[[Batches, "Context"], None], **traits: Any) -> Step:
    def run(batches: Batches, ctx: "Context") -> Batches:
        write(batches, ctx)
        yield from ()

    return Step(run, gives_rows=False, is_sink=True, **traits)
