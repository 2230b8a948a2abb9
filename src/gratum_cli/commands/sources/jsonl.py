from gratum_cli.commands import command
from gratum_cli.commands.options.files import Files
from gratum_cli.commands.options.json import JsonOptions
from gratum_cli.engine import Step


@command(example="gratum jsonl events.jsonl --path items", known_as=["ndjson"])
def jsonl(files: Files, options: JsonOptions) -> Step:
    """Read JSON Lines."""
    return files.source("jsonl", options)
