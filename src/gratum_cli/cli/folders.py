"""The paths in a pipeline from a rules file start from that file's folder."""

import os
from collections.abc import Mapping
from typing import Any

from gratum_cli.commands import Role
from gratum_cli.locations import located

_SQLITE = "sqlite:///"


def placed(roles: Mapping[str | None, Role], given: Mapping[str, Any], folder: str) -> dict[str, Any]:
    def place(word: str, role: Role) -> str:
        if role is Role.NAMED_INPUT:
            name, sign, location = word.partition("=")
            return name + sign + located(location, folder)
        if word.startswith(_SQLITE) and ":" not in (path := word.removeprefix(_SQLITE)):
            return _SQLITE + os.path.join(folder, path)
        return located(word, folder)

    moved = dict(given)
    for name, value in given.items():
        if (role := roles[name]) in (Role.INPUT, Role.NAMED_INPUT, Role.OUTPUT) and value:
            moved[name] = (
                place(value, role) if isinstance(value, str) else [place(word, role) for word in value]
            )
    return moved
