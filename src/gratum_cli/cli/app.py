"""The `gratum` program: a command, or else what it has to say about itself."""

import os
from typing import Annotated

import typer

from gratum_cli import __version__, ending
from gratum_cli.cli import catalog
from gratum_cli.cli.launch import launch
from gratum_cli.engine.words import Words

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
_HELP = ("--help", "-h")


@app.command(
    add_help_option=False, context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False}
)
def gratum(words: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    text = _about(words or ["--help"])
    if text is None:
        raise typer.Exit(launch(words or []))
    typer.echo(text, err=not words)
    ending.conclude(0 if words else ending.BROKEN)
    raise typer.Exit(0 if words else 2)


def _about(words: Words) -> str | None:
    name, *arguments = [*words[1:], "--help"] if words[0] == "help" else words
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if name == "--version":
        return f"gratum {__version__}"
    if name == "--complete" and len(arguments) == 1:
        from gratum_cli.cli.reference.suggestions import answer

        return answer(arguments[0], os.environ.get("GRATUM_LINE", ""))
    if name == "--completions":
        from gratum_cli.cli.reference.completions import SHELLS

        if len(arguments) != 1 or arguments[0] not in SHELLS:
            raise typer.BadParameter(f"--completions takes one of {', '.join(SHELLS)}.")
        return SHELLS[arguments[0]]().rstrip()
    if name in _HELP or (catalog.real_name(name) in catalog.modules() and not set(options).isdisjoint(_HELP)):
        from gratum_cli.cli.reference import help

        return help.overview() if name in _HELP else help.of_command(name)
    return None
