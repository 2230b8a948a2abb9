"""What there is to say of gratum and of each command, in no particular format."""

import importlib
import inspect
from typing import Any, NamedTuple

from typer.core import TyperArgument

from gratum_cli import commands
from gratum_cli.cli import catalog
from gratum_cli.cli.declare import command
from gratum_cli.cli.options import SHARED as SHARED
from gratum_cli.commands import Role

TAGLINE = "Unix-style ETL on JSON Lines"
INTRODUCTION = (
    "Each command reads and writes JSON Lines, one object a line, and accounts for every row on stderr."
)
EXAMPLE = "gratum csv orders.csv | gratum filter 'amount > 500' | gratum save big.xlsx"


class Parameter(NamedTuple):
    flags: list[str]  # none for an argument
    metavar: str  # empty for a switch
    help: str
    choices: list[str]
    role: Role

    @property
    def term(self) -> str:
        return f"{', '.join(self.flags)} {self.metavar}".strip()

    @property
    def takes_file(self) -> bool:
        return self.role in (Role.INPUT, Role.NAMED_INPUT, Role.OUTPUT)


class Page(NamedTuple):
    name: str
    summary: str
    paragraphs: list[str]
    usage: str
    arguments: list[Parameter]
    options: list[Parameter]
    shared: list[Parameter]
    example: str
    holds: str
    aliases: list[str]

    @property
    def names(self) -> list[str]:
        return [self.name, *self.aliases]


def page(name: str) -> Page:
    found = command(name)
    name, aliases = found.name, catalog.aliases_of(found.name)
    text = inspect.cleandoc(found.declaration.function.__doc__ or "")
    summary, *paragraphs = (" ".join(paragraph.split()) for paragraph in text.split("\n\n"))
    arguments = [
        _parameter(p, found.roles[p.name]) for p in found.typer.params if isinstance(p, TyperArgument)
    ]
    options = [p for p in found.typer.params if not isinstance(p, TyperArgument)]
    required = [f"{p.opts[0]} {p.metavar}" for p in options if p.required]
    return Page(
        name,
        summary.rstrip("."),
        paragraphs + [f"It also answers to {' and '.join(aliases)}."] * bool(aliases),
        " ".join(["gratum", name, *(argument.metavar for argument in arguments), *required, "[OPTIONS]"]),
        arguments,
        [_parameter(p, found.roles[p.name]) for p in options if p.rich_help_panel != SHARED],
        [_parameter(p, found.roles[p.name]) for p in options if p.rich_help_panel == SHARED],
        found.declaration.example,
        f"Holds in memory: {found.declaration.holds}.",
        aliases,
    )


def groups() -> dict[str, list[Page]]:
    """Every command's page, under its group's heading."""
    return {
        str(importlib.import_module(f"{commands.__name__}.{group}").__doc__): [
            page(name) for name, (its_group, _) in catalog.modules().items() if its_group == group
        ]
        for group in commands.GROUPS
    }


def all_pages() -> list[Page]:
    return [one for pages in groups().values() for one in pages]


def _parameter(parameter: Any, role: Role) -> Parameter:
    is_argument = isinstance(parameter, TyperArgument)
    choices = [str(getattr(choice, "value", choice)) for choice in getattr(parameter.type, "choices", ())]
    remarks = [parameter.help or ""]
    if choices and not all(choice in remarks[0] for choice in choices):
        remarks.append(f"One of {', '.join(choices)}.")
    if parameter.multiple:
        remarks.append("Repeatable.")
    if parameter.default and not isinstance(parameter.default, bool):
        remarks.append(f"Default: {getattr(parameter.default, 'value', parameter.default)}.")
    if parameter.envvar:
        remarks.append(f"Or set {parameter.envvar}.")
    return Parameter(
        [] if is_argument else sorted([*parameter.opts, *parameter.secondary_opts], key=len),
        "" if getattr(parameter, "is_flag", False) else parameter.metavar or parameter.name.upper(),
        " ".join(filter(None, remarks)),
        choices,
        role,
    )
