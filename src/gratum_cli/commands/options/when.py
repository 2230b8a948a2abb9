"""--when: the rows that a nested pipeline is for."""

from typing import Annotated

from typer import Option

from gratum_cli.commands import Role

When = Annotated[str | None, Option(metavar="EXPR", help="Only for the rows where this holds."), Role.CODE]
