"""What keeps a user's code from running in a worker unasked, where it may run twice, or on rows in vain."""

import ast
import builtins
import datetime
import json
import re
from types import ModuleType

from gratum_cli.engine import Hazard, Scope

_HARMLESS = """abs all any ascii bin bool bytes chr dict divmod enumerate filter float format frozenset hex
int isinstance iter len list map max min next oct ord pow range repr reversed round set slice sorted str sum
tuple type zip""".split()  # noqa: SIM905
_OTHER_BUILTINS = {name for name in vars(builtins) if name not in _HARMLESS and not name[0].isupper()}
_WAYS_OUT = {  # such as json.codecs
    name
    for module in (re, json, datetime)
    for name, value in vars(module).items()
    if isinstance(value, ModuleType)
}


def note_hazards(tree: ast.AST, scope: Scope) -> None:
    """Tell the scope's step of them. In the tree, fields are already told from other names."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id == "NR":
            scope.hazards.add(Hazard.POSITION)
        elif _may_have_effects(node, scope):
            scope.hazards.add(Hazard.EFFECTS)


def _may_have_effects(node: ast.AST, scope: Scope) -> bool:
    match node:
        case ast.Name("var"):  # the code could keep something in a list or an object
            return any(isinstance(value, list | dict) for value in scope.values.values())
        case ast.Name(name):
            return name in _OTHER_BUILTINS
        case ast.Attribute(_, name, use):
            return name.startswith("_") or name in _WAYS_OUT or not isinstance(use, ast.Load)
    return isinstance(node, ast.Import | ast.ImportFrom | ast.Global)
