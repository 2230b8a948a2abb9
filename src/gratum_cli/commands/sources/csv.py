from typing import Annotated

from typer import Option

from gratum_cli.commands import command
from gratum_cli.commands.sources._files import Files
from gratum_cli.engine.step import Step
from gratum_cli.formats.readers.csv import Options, read


@command(example="gratum csv orders.csv", known_as=["tsv"])
def csv(
    files: Files,
    delimiter: Annotated[
        str | None, Option("-d", "--delimiter", metavar="TEXT", help="The separator.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Reject short rows.")] = False,
    text: Annotated[bool, Option("--text", help="Keep every cell as text.")] = False,
) -> Step:
    """Read CSV or TSV."""
    options = Options(delimiter, strict, text)
    return files.source(lambda stream, name, ctx: read(stream, name, ctx, options), tabular=True)
