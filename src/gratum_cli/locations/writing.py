"""Wherever a FILE is written."""

from typing import BinaryIO, Protocol

from gratum_cli.engine.context import Context
from gratum_cli.engine.session import Staged
from gratum_cli.locations.reading import literal


class Output(Staged, Protocol):
    stream: BinaryIO
    replaces_data: bool  # something that is not empty is there now

    def finish(self) -> int:
        """Do all that may fail before the commit, and return the number of bytes."""


def open_output(location: str, ctx: Context) -> Output:
    """Start to write, and stage the result: it takes its place only if the pipeline ends ok."""
    from gratum_cli.locations.local import LocalFile

    with ctx.session.shield():
        output = LocalFile(literal(location))
        ctx.stage(output)
    return output
