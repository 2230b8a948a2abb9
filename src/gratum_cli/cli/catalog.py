"""The commands by name. Only the one that runs is imported."""

import importlib
import os
from functools import cache

from gratum_cli import commands
from gratum_cli.commands import Declaration
from gratum_cli.errors import UsageError
from gratum_cli.values import nearest

# The names that people type. They are listed here so that no other command needs importing.
ALIASES = {
    "head": "limit",
    "select": "clip",
    "cut": "clip",
    "where": "filter",
    "uniq": "unique",
    "rename": "rename-fields",
    "drop": "remove-field",
    "put": "add-field",
}


def real_name(name: str) -> str:
    return ALIASES.get(name, name)


def aliases_of(name: str) -> list[str]:
    return [alias for alias, real in ALIASES.items() if real == name]


@cache
def modules() -> dict[str, tuple[str, str]]:
    """Each command's group and module."""
    return {
        file.removesuffix(".py").rstrip("_").replace("_", "-"): (group, file.removesuffix(".py"))
        for group in commands.GROUPS
        for file in sorted(os.listdir(os.path.join(commands.__path__[0], group)))
        if file.endswith(".py") and not file.startswith("_")
    }


def declaration(name: str) -> Declaration:
    if name not in modules():
        raise UsageError(f"there is no command {name}. {_suggestion(name)}")
    group, module = modules()[name]
    imported = importlib.import_module(f"{commands.__name__}.{group}.{module}")
    return next(value for value in vars(imported).values() if isinstance(value, Declaration))


def _suggestion(name: str) -> str:
    meanings = {word: real for real in modules() for word in declaration(real).known_as}
    meanings |= {real: real for real in modules()} | ALIASES
    word = nearest(name, meanings)
    return f"Did you mean {meanings[word]}?" if word else "See gratum --help."
