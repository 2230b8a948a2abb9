from gratum_cli.commands import command
from gratum_cli.commands.sources._files import Files
from gratum_cli.engine.step import Step
from gratum_cli.formats.readers.jsonl import read


@command(example="gratum jsonl events.jsonl", known_as=["ndjson"])
def jsonl(files: Files) -> Step:
    """Read JSON Lines."""
    return files.source(read)
