from gratum_cli.commands import command
from gratum_cli.commands.options.files import Files
from gratum_cli.commands.options.json import JsonOptions
from gratum_cli.engine import Step


@command(
    example="""echo '{"data": {"items": [{"id": 1}, {"id": 2}]}}' | gratum json --path data.items""",
    holds="one file, of up to 1 GiB",
)
def json(files: Files, options: JsonOptions) -> Step:
    """Read JSON: a row for each element of an array."""
    return files.source("json", options)
