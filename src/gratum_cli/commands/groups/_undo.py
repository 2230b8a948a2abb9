"""Taking back what a row's code did to `acc` before it raised.

A copy of `acc` for each row would take longer as it grows, so the code is made to note what it changes.
"""

import ast
from collections.abc import Collection
from copy import copy
from typing import Any

from gratum_cli.expressions.names import bound_in, parse

NAME = "_undo"
_NOTHING = object()
# The methods that change a dict, set or list, and the method of `Undo` that must come before each.
_NOTES = {
    **dict.fromkeys(("append", "extend"), "length"),
    **dict.fromkeys(("add", "discard", "remove", "pop", "setdefault"), "item"),
    **dict.fromkeys(("update", "subtract", "difference_update"), "items"),
    **dict.fromkeys(("clear", "insert", "popitem", "reverse", "sort", "intersection_update"), "whole"),
}


class Undo(list[tuple[Any, ...]]):
    """The calls that take a row's changes back. As a list's, its methods are called on null too.

    Each note returns its argument, and `item` and `items` are about the last `holder`.
    """

    def __init__(self) -> None:
        self._holders: list[Any] = []

    def take_back(self) -> None:
        self._holders.clear()
        for function, *arguments in reversed(self):
            function(*arguments)

    def holder(self, holder: Any) -> Any:
        self._holders.append(holder)
        return holder

    def item(self, key: Any) -> Any:
        self._note(self._holders.pop(), key)
        return key

    def items(self, keys: Any) -> Any:
        holder = self._holders.pop()
        if isinstance(keys, Collection) and (type(holder) is not dict or isinstance(keys, dict)):
            for key in keys:
                self._note(holder, key)
        else:
            self.whole(holder)
        return keys

    def length(self, holder: Any) -> Any:
        if type(holder) is list:
            self.append((holder.__delitem__, slice(len(holder), None)))
        return holder

    def whole(self, holder: Any) -> Any:
        if isinstance(holder, dict | set | list):
            self.append((holder.extend if isinstance(holder, list) else holder.update, copy(holder)))
            self.append((holder.clear,))
        return holder

    def _note(self, holder: Any, key: Any) -> None:
        if isinstance(holder, dict):
            old = holder.get(key, _NOTHING)  # += changes a list in place
            self.append(
                (holder.pop, key, None) if old is _NOTHING else (holder.__setitem__, key, self.length(old))
            )
        elif isinstance(holder, set):
            self.append((holder.add if key in holder else holder.discard, key))
        else:
            self.whole(holder)


def noting(code: str) -> str:
    """The same code, which tells the `Undo` under NAME of each change before it makes it."""
    tree = parse(code, "exec")
    own = bound_in([tree]) - {"row"} | {"acc"}
    for node in list(ast.walk(tree)):
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()) if _root(node) in own:
                if isinstance(node.slice, ast.Slice):
                    node.value = _noted("whole", node.value)
                else:
                    node.value, node.slice = _noted("holder", node.value), _noted("item", node.slice)
            case ast.Call(func=ast.Attribute(attr=name) as method) if name in _NOTES and _root(node) in own:
                if not _NOTES[name].startswith("item"):
                    method.value = _noted(_NOTES[name], method.value)
                elif node.args and not node.keywords and not isinstance(node.args[0], ast.Starred):
                    method.value = _noted("holder", method.value)
                    node.args[0] = _noted(_NOTES[name], node.args[0])
                else:
                    method.value = _noted("whole", method.value)
    return ast.unparse(tree)


def _noted(note: str, node: ast.expr) -> ast.expr:
    return ast.Call(ast.Attribute(ast.Name(NAME, ast.Load()), note, ast.Load()), [node], [])


def _root(node: ast.expr) -> str | None:
    """The name that a chain such as `acc["a"].get(b)` starts with."""
    while isinstance(node, ast.Subscript | ast.Attribute | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None
