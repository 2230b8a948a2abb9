"""The `gratum` program: help, the version, or a command."""

from typing import Annotated

import typer

from gratum_cli import __version__
from gratum_cli.cli import catalog
from gratum_cli.cli.launch import launch
from gratum_cli.engine import ending

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.command(
    add_help_option=False, context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False}
)
def gratum(words: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    name, *arguments = words or ["--help"]
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if name == "help" and arguments:
        name, options = arguments[0], ["--help"]
    if name == "--version":
        print(f"gratum {__version__}")
    elif name in ("--help", "-h", "help"):
        _help(None)
    elif name in catalog.modules() and ("--help" in options or "-h" in options):
        _help(name)
    else:
        raise typer.Exit(launch([name, *arguments]))
    ending.conclude(0 if words else ending.BROKEN)
    raise typer.Exit(0 if words else 2)


def _help(name: str | None) -> None:
    from gratum_cli.cli import help

    typer.echo(help.overview() if name is None else help.page(name))
