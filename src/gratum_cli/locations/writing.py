"""Wherever a FILE is written."""

import re
from typing import BinaryIO, Protocol

from gratum_cli.engine.context import Context
from gratum_cli.engine.session import Staged
from gratum_cli.errors import UsageError
from gratum_cli.locations.names import scheme_of
from gratum_cli.locations.reading import literal


class Output(Staged, Protocol):
    stream: BinaryIO
    replaces_data: bool  # something that is not empty is there now

    def finish(self) -> int:
        """Do all that may fail before the commit, and return the number of bytes."""


def check_writable(location: str) -> None:
    if not location:
        raise UsageError("the name of the file to write is empty.")
    if scheme_of(location) != "sftp" and re.match(r"[A-Za-z][\w+.-]+://|.*\.(zip|7z|tar|t?gz)::", location):
        raise UsageError(f"cannot write {location}. Give a path, - or an sftp:// location.")


def open_output(
    location: str, ctx: Context, json_lines: bool = False, one_of_many: bool = False, direct: bool = False
) -> Output:
    """Start to write, and stage the result: it takes its place only if the pipeline ends ok.

    `one_of_many` files does not stay open until then, and nor does one that is written for each row.
    """
    location = literal(location)
    if location == "-":
        return _Stdout(ctx.stdout(json_lines))
    output: Output
    if scheme_of(location) == "sftp":
        from gratum_cli.locations.sftp import RemoteFile

        output = RemoteFile(location, direct)
        ctx.stage(output)
        return output
    from gratum_cli.locations.local import DirectFile, LocalFile, is_special

    if is_special(location):  # opening a FIFO waits for its reader, so signals must get through
        output = DirectFile(location)
        ctx.stage(output)
        ctx.tally.uncommitted = False
        return output
    with ctx.session.shield():
        output = LocalFile(location, one_of_many or any(outer.step.repeats for outer in ctx.lineage()))
        ctx.stage(output)
    return output


def try_output(location: str, ctx: Context) -> None:
    """Fail now if a file could not be written there later."""
    output = open_output(location, ctx)
    with ctx.session.shield():
        ctx.staged.remove(output)
        output.discard()
        ctx.tally.uncommitted = False


class _Stdout:
    replaces_data = False

    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream

    def finish(self) -> int:
        return 0

    def commit(self) -> None:
        """It was written as it came."""

    discard = commit
