"""The text of --help."""

import typer

from gratum_cli.cli import catalog
from gratum_cli.cli.declare import command


def overview() -> str:
    return "\n".join(catalog.modules())


def page(name: str) -> str:
    found = command(name).typer
    return str(found.get_help(typer.Context(found, info_name=f"gratum {name}")))
