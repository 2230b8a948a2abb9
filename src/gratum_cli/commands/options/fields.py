"""What the commands that change some fields share."""

from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role

Fields = Annotated[str, Argument(metavar="FIELDS", help="Names, with commas between them."), Role.FIELDS]
DecimalComma = Annotated[bool, Option("--decimal-comma", help="Text is written as 1.234,50.")]
