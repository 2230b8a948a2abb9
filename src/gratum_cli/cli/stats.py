"""--stats: a line of JSON for each step, however it ended."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress

from gratum_cli.cli.summary import steps_of
from gratum_cli.engine.session import Session
from gratum_cli.engine.step import Gather, Settings
from gratum_cli.engine.tally import Tally
from gratum_cli.locations.appending import SharedFile
from gratum_cli.values import Row, encode_lines


def write_stats(session: Session, broke: bool) -> None:
    for tally in session.stats:
        _append(tally.step.settings.stats or "", _rows(tally, broke, session.inputs.upstream_faulty))


def write_refusal(path: str, command: str) -> None:
    """The line of a step that never ran, because its arguments were wrong."""
    step = Gather(lambda batches, ctx: (), settings=Settings(command, command))
    with suppress(OSError):  # the first error is the one to show
        _append(path, iter([_row(Tally(step, None, None), "broken")]))


def _append(path: str, rows: Iterator[Row]) -> None:
    with closing(SharedFile(path)) as file:
        file.append(encode_lines(rows))


def _rows(whole: Tally, broke: bool, faulty: bool) -> Iterator[Row]:
    """As in a shell pipe, the steps below a faulty one are faulty."""
    for tally in steps_of(whole):
        faulty = faulty or tally.faulty or bool(tally.faults and whole.over_allowance)
        if not tally.finished or (broke and (tally.withheld or tally is steps_of(whole)[-1])):
            yield _row(tally, "broken")
        else:
            yield _row(tally, "faulty" if faulty or tally.withheld else "ok")


def _row(tally: Tally, status: str) -> Row:
    return {
        "name": tally.step.settings.name,
        "read": tally.read,
        "loaded": tally.loaded,
        "rejected": tally.rejected,
        "rejections": dict(tally.rejections),
        "ms": round(tally.seconds * 1000),
        "status": status,
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    }
