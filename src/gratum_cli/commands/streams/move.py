from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Step
from gratum_cli.feeds.moving import moving


@command(
    example="gratum run \"files orders.csv | exchange --isolate 'csv {path} | load shop.db t' | move done\"",
    holds="the path of each file",
    known_as=["mv", "inbox"],
)
def move(
    folder: Annotated[
        str, Argument(metavar="DIR", help="A folder; for remote files, one on their server."), Role.OUTPUT
    ],
    field: Annotated[str, Option(metavar="FIELD", help="The field that names the file.")] = "path",
) -> Step:
    """Move each row's file, once its rows are committed.

    It passes every row on. It never overwrites: if DIR has an a.csv already, the file becomes a-2.csv.
    """
    return moving(folder, field)
