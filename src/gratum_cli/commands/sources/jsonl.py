from functools import partial

from gratum_cli.commands import command
from gratum_cli.commands.options.files import Files
from gratum_cli.commands.options.json import JsonOptions
from gratum_cli.engine import Step
from gratum_cli.formats.json.lines_reader import read


@command(example="gratum jsonl events.jsonl --path items", known_as=["ndjson"])
def jsonl(files: Files, options: JsonOptions) -> Step:
    """Read JSON Lines."""
    return files.source(partial(read, options=options), wants_charset=lambda _: not options.encoding)
