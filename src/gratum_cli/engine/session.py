"""What the steps of one process share."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import BinaryIO, Protocol

from gratum_cli import ending
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.commits.staging import Staged, Staging
from gratum_cli.engine.inputs import Inputs
from gratum_cli.engine.rejections import Allowance
from gratum_cli.engine.signals import Signals
from gratum_cli.engine.step import Context
from gratum_cli.engine.tally import Tally


class Streams(Protocol):
    """The standard streams, as the command line lends them."""

    def input(self) -> BinaryIO: ...

    def rows(self, ctx: Context) -> Iterator[Batch]: ...

    def look_above(self) -> bool: ...

    def output(self, json_lines: bool = False) -> BinaryIO: ...

    def say(self, text: str) -> None: ...


class Session:
    def __init__(self, streams: Streams) -> None:
        self.streams = streams
        self.signals = Signals()
        self.inputs = Inputs(streams.input)
        self.staging = Staging(self.inputs, self.signals)
        self.allowance: Allowance | None = None  # for steps that have none of their own
        self.stats: list[Tally] = []  # of the steps that were given --stats
        self.staged: list[Staged] = []
        self.keep: Callable[[Batch], None] | None = None  # for rejected rows that no step keeps
        self.cluster: str | None = None
        self.is_worker = False  # it sees only part of a step, and so cannot judge it
        self.keeps_rejections = False  # it runs --on-reject, which no fault above it may stop
        self.is_isolated = False  # it runs a pipeline whose failure is not that of the process
        self.missing_fields: dict[object, str] = {}  # the errors that stand if no more rows come

    def fork(self, keep: Callable[[Batch], None] | None) -> "Session":
        """For steps that run beside the others, and whose outputs are committed apart."""
        session = copy(self)
        session.staged, session.keep = [], keep
        return session

    def isolated(self) -> "Session":
        session = self.fork(keep=None)
        session.is_isolated, session.keeps_rejections, session.missing_fields = True, False, {}
        return session

    def report_missing(self, owner: object, error: str | None) -> None:
        """While a field has not come, a step below that stops early must not take the rows for sound."""
        if error or self.missing_fields.pop(owner, None):
            self.missing_fields.update({owner: error} if error else {})
            if not self.is_worker and not self.is_isolated:
                ending.mark(ending.FIELD_MISSING, on=bool(self.missing_fields))
