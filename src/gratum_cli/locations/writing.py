"""Wherever a FILE is written."""

import re
from typing import BinaryIO

from gratum_cli.engine import Context
from gratum_cli.errors import UsageError
from gratum_cli.locations.names import scheme_of
from gratum_cli.locations.output import Output
from gratum_cli.locations.reading import literal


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
        return _Stdout(ctx.outputs.stdout(json_lines))
    output: Output
    if scheme_of(location) == "sftp":
        from gratum_cli.locations.sftp import RemoteFile

        ctx.outputs.withhold()
        output = RemoteFile(location, direct)
        ctx.outputs.stage(output)
        return output
    from gratum_cli.locations.local import DirectFile, LocalFile, is_special

    if is_special(location):  # opening a FIFO waits for its reader, so signals must get through
        output = DirectFile(location)
        ctx.outputs.stage(output)
        return output
    ctx.outputs.withhold()
    with ctx.outputs.signals.shield():
        output = LocalFile(location, one_of_many or ctx.outputs.one_of_many)
        ctx.outputs.stage(output)
    return output


def try_output(location: str, ctx: Context) -> None:
    """Fail now if a file could not be written there later."""
    with ctx.outputs.apart():
        open_output(location, ctx)
        ctx.outputs.discard()


class _Stdout(Output):
    replaces_data = False

    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream

    def finish(self) -> int:
        return 0

    def commit(self) -> None:
        """It was written as it came."""

    discard = commit
