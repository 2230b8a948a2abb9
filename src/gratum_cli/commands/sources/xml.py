from typing import Annotated

from typer import Option

from gratum_cli.commands import command
from gratum_cli.commands.options.files import Files
from gratum_cli.engine import Step
from gratum_cli.formats.xml import Options


@command(
    example="""echo '<shop><item id="1"/><item id="2"/></shop>' | gratum xml --path shop.item""",
    holds="one file, of up to 1 GiB",
)
def xml(
    files: Files,
    path: Annotated[
        str | None,
        Option("--path", metavar="FIELD", help="The elements that are the rows, from the root: shop.item."),
    ] = None,
    lists: Annotated[
        list[str] | None,
        Option("--list", metavar="NAME", help="Elements of this name are a list, even if none repeats."),
    ] = None,
    include_root: Annotated[
        bool, Option("--include-root", help="Add the rest of the document to each row, as _root.")
    ] = False,
) -> Step:
    """Read XML: a row for each element at a path.

    An attribute is the field @name, and text beside attributes or elements is #text. An element that repeats
    anywhere in the file is a list in every row that has it. All values are text.
    """
    dotted = path and path.strip("/").replace("/", ".")
    return files.source("xml", Options(dotted, include_root, lists=lists or ()))
