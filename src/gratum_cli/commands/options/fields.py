"""The argument of the commands that change some fields."""

from typing import Annotated

from typer import Argument

from gratum_cli.commands import Role

Fields = Annotated[str, Argument(metavar="FIELDS", help="Names, with commas between them."), Role.FIELDS]
