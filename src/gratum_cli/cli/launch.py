"""Runs one step as a process: its input and output, signals, summary, ending and exit status."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from time import perf_counter
from typing import TYPE_CHECKING

from gratum_cli import ending
from gratum_cli.cli.declare import declare, stats_file
from gratum_cli.cli.stats import write_refusal, write_stats
from gratum_cli.cli.streams import StandardStreams
from gratum_cli.cli.summary import summary
from gratum_cli.engine.pipeline import StepContext, execute
from gratum_cli.engine.rejections import Allowance
from gratum_cli.engine.scope import Scope
from gratum_cli.engine.secrets import redact
from gratum_cli.engine.session import Session
from gratum_cli.engine.words import Words
from gratum_cli.errors import Failure, Interrupted, ReaderGone, UpstreamFailure, as_failure
from gratum_cli.locations.appending import SharedFile

if TYPE_CHECKING:
    from gratum_cli.cli.neighbours import Neighbours


def launch(words: Words) -> int:
    """Run a command, and return the exit status."""
    streams = StandardStreams()
    neighbours = _neighbours()
    session, ctx, start = streams.session, None, perf_counter()
    error: Failure | Interrupted | None = None
    # Only rows may reach stdout, whatever a library or a user's module prints.
    with _catching_signals(session), redirect_stdout(sys.stderr), ExitStack() as cleanup:
        try:
            ctx = _prepare(words, session, cleanup)
            streams.serve(ctx.step)
            start = perf_counter()
            _run(ctx, streams, lends_screen=bool(neighbours and neighbours.lends_screen))
        except Interrupted as interruption:
            error = interruption
        except Exception as raised:
            error = as_failure(raised)
        session.signals.ignore()
        if neighbours:
            streams.hold_messages()
        held_back = bool(session.staged)
        if ctx and session.staging.over_inputs:
            ctx.note("an input was not replaced, because not every step ended ok")
        session.staging.discard_all()
        if ctx:
            ctx.tally.seconds = perf_counter() - start
            error = _account(ctx, error)
        elif path := stats_file(words) or os.environ.get("GRATUM_STATS"):
            write_refusal(path, redact(words[0]))
        status, how = _conclude(ctx, error, streams, held_back, debug="--debug" in words)
        streams.close(how)
        if neighbours:
            neighbours.await_turn(lambda: session.signals.interrupted, is_urgent=error is not None)
        streams.release_messages()
    return status


def _neighbours() -> "Neighbours | None":
    if not (sys.stderr and sys.stderr.isatty() and (ending.is_pipe(0) or ending.is_pipe(1))):
        return None
    from gratum_cli.cli.neighbours import Neighbours

    return Neighbours()


def _prepare(words: Words, session: Session, cleanup: ExitStack) -> StepContext:
    step = declare(words, Scope(declare), False)
    step.settings.quiet |= os.environ.get("GRATUM_QUIET", "0") not in ("", "0")
    step.settings.stats = step.settings.stats or os.environ.get("GRATUM_STATS")
    if allowance := os.environ.get("GRATUM_MAX_REJECTS"):
        session.allowance = Allowance.parse(allowance)
    if path := os.environ.get("GRATUM_REJECTS"):
        shared = cleanup.enter_context(closing(SharedFile(path)))
        session.keep = lambda batch: shared.append(batch.json())
    return StepContext(step, session)


def _run(ctx: StepContext, streams: StandardStreams, lends_screen: bool) -> None:
    with ExitStack() as running:
        if _shows_progress(ctx) and not lends_screen:
            from gratum_cli.cli.progress import progress

            running.enter_context(progress(ctx.tally))
        batches = running.enter_context(closing(execute([ctx])))
        for batch in batches:
            try:
                if batch:
                    streams.give(batch)
            except ReaderGone:
                break
            except BaseException as error:
                batches.throw(error)
    streams.check_ending()
    ctx.session.signals.ignore()
    if ctx.is_sound():
        ctx.outputs.pending += ctx.session.staging.over_inputs
        ctx.session.staging.over_inputs.clear()
    ctx.outputs.commit(at_end=True)


def _shows_progress(ctx: StepContext) -> bool:
    if ctx.settings.quiet or not sys.stderr.isatty():
        return False
    rows_on_screen = ctx.step.gives_rows and sys.__stdout__ is not None and sys.__stdout__.isatty()
    return not rows_on_screen and not (ctx.step.takes_rows and ending.is_pipe(0))


def _account(ctx: StepContext, error: Failure | Interrupted | None) -> Failure | Interrupted | None:
    """Write the summary and the stats."""
    moved_rows = ctx.tally.read or ctx.tally.notes
    if not ctx.settings.quiet and (
        not isinstance(error, Failure) or (moved_rows and not isinstance(error, UpstreamFailure))
    ):
        ctx.say(summary(ctx.tally))
    try:
        write_stats(ctx.session, broke=error is not None)
    except OSError as failure:
        return error or as_failure(failure)
    return error


def _conclude(
    ctx: StepContext | None,
    error: Failure | Interrupted | None,
    streams: StandardStreams,
    held_back: bool,
    debug: bool,
) -> tuple[int, int]:
    """Say what went wrong, if anything, and return the exit status and the ending."""
    if isinstance(error, Interrupted):
        return error.status, ending.BROKEN
    if error:
        if debug:
            import traceback

            streams.say("".join(traceback.format_exception(error)))
        name = error.command or (ctx.settings.command if ctx else "")
        streams.say(f"{f'gratum {name}'.strip()}: {error}")
        return error.status, ending.BROKEN
    assert ctx
    complaints = ctx.tally.complaints()
    if ctx.inputs.upstream_faulty:
        kept = "nothing was committed" if held_back else "these rows are incomplete"
        complaints.append((ctx.settings.command, f"a step above it had faulty rows, so {kept}."))
    for name, complaint in complaints:
        streams.say(f"gratum {name}: {complaint}")
    return (1, ending.FAULTY) if complaints else (ctx.tally.status, 0)


@contextmanager
def _catching_signals(session: Session) -> Iterator[None]:
    names = ("SIGINT", "SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = {
        number: signal.signal(number, session.signals.interrupt)
        for number in numbers
        if signal.getsignal(number) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
