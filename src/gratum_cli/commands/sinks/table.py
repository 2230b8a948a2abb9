import os
import sys
from contextlib import suppress
from typing import Annotated

from typer import Option

from gratum_cli.commands import command
from gratum_cli.ending import is_pipe
from gratum_cli.engine import Batches, Context, Sink, Step


@command(
    example="gratum csv orders.csv | gratum limit 5 | gratum table",
    holds="one batch of rows; the rest wait in a temporary file",
    known_as=["view", "show", "look", "pretty", "pprint"],
)
def table(
    vertical: Annotated[
        bool, Option("--vertical", help="Show a line for each field, as the rows come, and cut nothing.")
    ] = False,
) -> Step:
    """Print the rows as a table that fits the terminal."""

    def show(batches: Batches, ctx: Context) -> None:
        from gratum_cli.formats import grid

        stdout = ctx.outputs.stdout()
        bold = _bold if stdout.isatty() and _takes_styles() else str
        for lines in (grid.vertical if vertical else grid.horizontal)(batches, _room(), bold):
            stdout.write("".join(f"{line}\n" for line in lines).encode())

    return Sink(show)


def _room() -> int:
    """The width of the terminal. Stderr tells it when a pager stands between; with none, nothing is cut."""
    with suppress(KeyError, ValueError):
        if (columns := int(os.environ["COLUMNS"])) > 0:
            return columns
    for descriptor in (1, 2) if is_pipe(1) else (1,):
        with suppress(OSError):
            return os.get_terminal_size(descriptor).columns or 80
    return sys.maxsize


def _takes_styles() -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM", "dumb") != "dumb"


def _bold(text: str) -> str:
    return f"\x1b[1m{text}\x1b[0m"
