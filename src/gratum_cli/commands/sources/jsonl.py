from functools import partial

from gratum_cli.commands import command
from gratum_cli.commands.sources._files import Files
from gratum_cli.commands.sources._json import JsonOptions
from gratum_cli.engine.step import Step
from gratum_cli.formats.readers.jsonl import read


@command(example="gratum jsonl events.jsonl --path items", known_as=["ndjson"])
def jsonl(files: Files, options: JsonOptions) -> Step:
    """Read JSON Lines."""
    return files.source(partial(read, options=options), wants_charset=lambda _: not options.encoding)
