"""The standard streams of this process."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from time import monotonic
from typing import Any, BinaryIO, cast

from gratum_cli import ending
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.commits.handover import give_committed
from gratum_cli.engine.inputs import widen
from gratum_cli.engine.nesting.in_turn import gives_committed_rows
from gratum_cli.engine.secrets import redact
from gratum_cli.engine.session import Session
from gratum_cli.engine.step import Context, Step
from gratum_cli.errors import Failure, ReaderGone, UsageError
from gratum_cli.formats.json import frames
from gratum_cli.formats.json import lines as json_lines
from gratum_cli.locations import pipes
from gratum_cli.locations.appending import write_whole
from gratum_cli.locations.compression import decompressed
from gratum_cli.values import defuse, escape_controls

_C1_CONTROL = re.compile(rb"\xc2([\x80-\x9f])")
_BEFORE_PROGRESS_SECONDS = 0.5  # no step of the pipe has drawn a line of progress yet


class StandardStreams:
    def __init__(self) -> None:
        self.session = Session(self)
        self._stdin: BinaryIO | None = None
        self._stdout = _Stdout(sys.stdout.buffer if sys.stdout else open(os.devnull, "rb"))  # noqa: SIM115
        self._stderr = sys.stderr
        self._prints_rows = True  # until the step is known
        self._relays_fault = False
        self._held: list[str] | None = None

    def serve(self, step: Step) -> None:
        self._prints_rows = step.gives_rows
        self.session.inputs.in_shell_pipe |= step.gives_rows and self._stdout.is_pipe
        if self._stdout.is_pipe and gives_committed_rows(step):
            give_committed()

    def input(self) -> BinaryIO:
        if sys.stdin is None or sys.stdin.isatty():
            raise UsageError("it needs input. Put a source before it, as in: gratum csv FILE | gratum …")
        if self._stdin is None:
            self._stdin = pipes.checked(sys.stdin.buffer, "stdin", self.session.inputs)
        return self._stdin

    def rows(self, ctx: Context) -> Iterator[Batch]:
        stdin = self.input()
        if not (pipes.is_pipe(stdin) and ending.ask_for_frames(0)):
            stdin = decompressed(stdin, "the input")
            yield from json_lines.read_lines(stdin, ctx, ctx.reading.wanted, share=True)
            return
        try:
            yield from json_lines.read_mixed(decompressed(stdin, "the input"), ctx, frames.marker_of(0))
        finally:
            ending.ask_for_frames(0, on=False)

    def give(self, batch: Batch) -> None:
        """Write rows for the next step."""
        self.output(json_lines=True)
        if (is_faulty := self.look_above()) != self._relays_fault:  # for a sink that commits as rows come
            ending.mark(ending.FAULTY, on=is_faulty)
            self._relays_fault = is_faulty
        if ending.reader_wants_frames() and (frame := batch.frame()):
            self._stdout.write_unchanged(frames.head_of(frame, frames.marker_of(1)), frame)
        else:
            self._stdout.write(batch.json())

    def look_above(self) -> bool:
        """Whether a step that still writes to stdin has had faulty rows. It also notes a missing field."""
        how = ending.received(0, at_end=False) if self._stdin and pipes.is_pipe(self._stdin) else 0
        self.session.report_missing(self, "a step above it lacks a field." if how == ending.BROKEN else None)
        return how == ending.FAULTY

    def check_ending(self) -> None:
        if self._stdin is not None:
            pipes.check_ending(self._stdin)

    def output(self, json_lines: bool = False) -> BinaryIO:
        self._stdout.is_json_lines &= json_lines
        self._prints_rows = True
        return cast(BinaryIO, self._stdout)

    def say(self, text: str) -> None:
        """One write, so that the messages of steps that share stderr do not mix."""
        if self._held is not None:
            self._held.append(text)
            return
        safe = escape_controls(defuse(redact(text)), keep="\n")
        with suppress(OSError):
            over_progress = "\r\x1b[K" if self._stderr.isatty() else ""
            self._stderr.write(f"{over_progress}{safe}\n")
            self._stderr.flush()

    def hold_messages(self) -> None:
        self._held = []

    def release_messages(self) -> None:
        held, self._held = self._held, None
        if held:
            self.say("\n".join(held))

    def close(self, how: int) -> None:
        """Tell the next step how this one ended."""
        inline = ending.conclude(how)
        if inline and self._prints_rows and self._stdout.is_json_lines and self._stdout.is_pipe:
            with suppress(ReaderGone, OSError):
                self._stdout.write(inline)


class _Stdout(io.RawIOBase):
    """Writes through at once, so that a live stream is never held back."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.is_json_lines = True
        self._ascii = sys.platform == "win32" or os.environ.get("GRATUM_ASCII", "0") not in ("", "0")
        self._is_terminal = stream.isatty()
        self._start = monotonic()
        self.is_pipe = False
        with suppress(OSError):
            self.is_pipe = ending.is_pipe(stream.fileno())
        if self.is_pipe:
            widen(stream.fileno())

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._is_terminal

    def write(self, data: Any) -> int:
        size = len(data)
        if not self._stream.writable():
            raise Failure("stdout is closed.")
        if self.is_json_lines and self._ascii:
            data = json_lines.escape_non_ascii(data)
        self.write_unchanged(self._for_terminal(bytes(data)) if self._is_terminal else data)
        return size

    def _for_terminal(self, data: bytes) -> bytes:
        from gratum_cli.formats.display import screen

        if self.is_json_lines:  # JSON allows these, and terminals obey them
            data = _C1_CONTROL.sub(lambda control: b"\\u00%02x" % control[1][0], data)
            data = screen.coloured(data) if screen.takes_styles() else data
        over_progress = monotonic() - self._start > _BEFORE_PROGRESS_SECONDS and os.isatty(2)
        return b"\x1b[K" * over_progress + data

    def write_unchanged(self, *parts: Any) -> None:
        try:
            with ending.writing():
                for part in parts:
                    write_whole(self._stream, part)
                self._stream.flush()
        except OSError as error:
            # Python would try the rest of its buffer again on exit, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if isinstance(error, ConnectionError) or (sys.platform == "win32" and self.is_pipe):
                raise ReaderGone from error
            raise
