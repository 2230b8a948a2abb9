from typing import Annotated

from typer import Argument

from gratum_cli.commands import command
from gratum_cli.engine.context import Context
from gratum_cli.engine.step import Batches, Step, source
from gratum_cli.formats import json_lines, text
from gratum_cli.locations import expand, open_input


@command(example="gratum jsonl events.jsonl", known_as=["ndjson"])
def jsonl(
    files: Annotated[list[str] | None, Argument(metavar="[FILE...]", help="Stdin, if there is none.")] = None,
) -> Step:
    """Read JSON Lines."""

    def read(ctx: Context) -> Batches:
        for location in expand(files or []):
            with open_input(location, ctx) as stream:
                yield from json_lines.parse_blocks(
                    text.read_blocks(stream, location, ctx.note), ctx, ctx.wanted, location
                )

    return source(read)
