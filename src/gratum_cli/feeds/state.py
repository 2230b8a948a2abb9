"""The file in which `run` keeps values and keys for its next run."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from gratum_cli.engine import Context, InTurn, Scope, Staged, Step
from gratum_cli.engine.commits.trail import Followed
from gratum_cli.errors import Failure, UsageError
from gratum_cli.feeds.delivery import refuse_later_steps
from gratum_cli.locations import Output, literal, open_unstaged
from gratum_cli.values import decode, encode

VERSION = 1


class _Version(msgspec.Struct):
    version: int


class _Content(_Version, forbid_unknown_fields=True):
    values: dict[str, msgspec.Raw] = {}
    seen: dict[str, msgspec.Raw] = {}


class State(Staged):
    """It is read when `run` is declared, since its values are filled in. It is locked when `run` starts."""

    turn, waits_for_end = 3, True
    _output: Output

    def __init__(self, path: str) -> None:
        if "://" in path or path in ("", "-"):
            raise UsageError("--state takes the path of a file on this machine.")
        self.path = literal(path)
        self._identity = self._identify()
        content = self._read()
        self.values: dict[str, Any] = {name: decode(bytes(value)) for name, value in content.values.items()}
        self._seen = content.seen
        self._growing: dict[str, Callable[[], list[Any]]] = {}
        self._lock = ExitStack()

    @property
    def names(self) -> list[str]:
        """Of the lists of keys."""
        return list(self._seen)

    def seen(self, name: str) -> list[Any]:
        keys = decode(bytes(self._seen[name])) if name in self._seen else []
        if not isinstance(keys, list):
            raise self._damaged(f"the keys of {name} are no array")
        return keys

    def record(self, name: str, keys: Callable[[], list[Any]]) -> None:
        """The keys are asked for after the sinks have committed, since those may refuse rows."""
        self._growing[name] = keys

    def bind(self, steps: Sequence[Step]) -> None:
        taken: set[str] = set()
        for step in steps:
            if isinstance(step, Stateful):
                for name in taken.intersection(step.entries):
                    raise UsageError(
                        f"two steps would keep {name} in the state. Give each a name of its own."
                    )
                taken.update(step.entries)
                step.state = self

    @contextmanager
    def held(self, ctx: Context) -> Iterator[None]:
        """Keep other runs away, and stage the new state if this one comes to its end."""
        with ExitStack() as lock:
            busy = Failure(f"another run is using the state in {self.path}.")
            try:
                self._output = lock.enter_context(open_unstaged(self.path, ctx, local_file=True))
            except Failure as failure:
                raise (
                    busy if isinstance(failure.__cause__, FileExistsError | BlockingIOError) else failure
                ) from None
            if self._identify() != self._identity:
                raise busy
            try:
                yield
            except GeneratorExit:
                ctx.note(f"{self.path} was left as it is, because the reader of the rows stopped early")
                raise
            refuse_later_steps(ctx, "the state")
            ctx.outputs.stage(self)
            self._lock = lock.pop_all()

    def commit(self) -> None:
        seen = self._seen | {name: keys() for name, keys in self._growing.items()}
        content = encode({"version": VERSION, "values": self.values, "seen": seen})
        self._output.stream.write(msgspec.json.format(content) + b"\n")
        self._output.finish()
        self._output.commit()

    def discard(self) -> None:
        self._lock.close()

    def _identify(self) -> tuple[int, int] | None:
        status = os.stat(self.path) if os.path.exists(self.path) else None
        return status and (status.st_ino, status.st_mtime_ns)

    def _read(self) -> _Content:
        try:
            text = Path(self.path).read_text("utf-8-sig") if os.path.isfile(self.path) else ""
            if not text.strip():
                return _Content(VERSION)
            if (version := msgspec.json.decode(text, type=_Version).version) > VERSION:
                raise Failure(
                    f"{self.path} has state of version {version}, but this gratum knows only version "
                    f"{VERSION}. Upgrade gratum."
                )
            return msgspec.json.decode(text, type=_Content)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise self._damaged(str(error)) from error

    def _damaged(self, reason: str) -> Failure:
        return Failure(f"{self.path} is no state file in UTF-8: {reason}. Mend it, or name another file.")


@dataclass
class Stateful(Followed):
    """A step that `run` gives its state."""

    entries: Sequence[str] = ()  # what it keeps there, as a message names it
    state: State | None = None
    keeps_state: bool = field(default=True, init=False)

    def bound_state(self) -> State:
        if self.state is None:
            raise UsageError(
                "it must be a step of run --state FILE, since only run knows that the sinks have committed."
            )
        return self.state


def with_state(words: list[list[list[str]]], scope: Scope, path: str, initial: Mapping[str, Any]) -> InTurn:
    """The step of `run` for these pipelines. A --var goes before the state, and that before --initial."""
    state = State(path)
    scope = scope.with_variables({**initial, **state.values, **scope.variables})
    try:
        pipelines = list(map(scope.steps, words))
    except UsageError as error:
        if "--var" in str(error):  # which would override the state in every run
            error.args = (f"{error} For the first value of what remember keeps, give --initial instead.",)
        raise
    state.bind([step for steps in pipelines for step in steps])
    return InTurn(pipelines, around=state.held)
