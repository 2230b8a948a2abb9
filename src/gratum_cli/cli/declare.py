"""From the words of a command line, or of pipeline text, to a step."""

import inspect
import os
import threading
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import fields, is_dataclass, replace
from functools import cache, partial
from itertools import pairwise, takewhile
from typing import Any, get_args

import typer
from typer.core import TyperArgument

from gratum_cli.cli import catalog
from gratum_cli.cli.confinement import confine, passing_on
from gratum_cli.cli.folders import placed
from gratum_cli.cli.options import Imports, Shared
from gratum_cli.commands import Role
from gratum_cli.engine.scope import Scope
from gratum_cli.engine.secrets import conceal_url, redact
from gratum_cli.engine.step import Hazard, Step
from gratum_cli.engine.words import Words, fill
from gratum_cli.errors import Failure, UsageError, as_failure
from gratum_cli.values import parse_assignment
from gratum_cli.values.patterns import has_wildcard

_NAME_WIDTH = 60
_OPENING = (Role.INPUT, Role.PIPELINE)
_CONVERTING = threading.Lock()  # typer converts the values of all calls in one dict


class Command:
    """A declaration, with its groups of options laid flat for typer."""

    def __init__(self, name: str) -> None:
        self.name = name = catalog.real_name(name)
        self.declaration = catalog.declaration(name)
        own = inspect.signature(self.declaration.function).parameters
        self._takes_scope = "scope" in own
        self._groups: dict[str, Any] = {
            key: p.annotation for key, p in own.items() if is_dataclass(p.annotation)
        }
        self._groups.pop("scope", None)
        flat = [p for key, p in own.items() if key != "scope" and key not in self._groups]
        for group in (*self._groups.values(), *[Imports] * self._takes_scope, Shared):
            flat += inspect.signature(group).parameters.values()
        self.roles: dict[str | None, Role] = {parameter.name: _role_of(parameter) for parameter in flat}

        def collect(**values: Any) -> dict[str, Any]:
            return values

        collect.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
        collect.__annotations__ = {p.name: p.annotation for p in flat}
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command(name, help=self.declaration.function.__doc__, add_help_option=False)(collect)
        self.typer: Any = typer.main.get_command(app)
        # The parser would keep only the last of an option that is given twice.
        self._gathering = copy(self.typer)
        self._gathering.params = list(map(copy, self.typer.params))
        for parameter in self._gathering.params:
            parameter.multiple = not isinstance(parameter, TyperArgument)

    def split(self, words: Words) -> dict[str, Any]:
        """The text that each parameter was given."""
        context = typer.Context(self.typer)
        given, extra, _ = self._gathering.make_parser(context).parse_args(list(words))
        if extra:
            raise UsageError(f"there is no place for the argument {extra[0]}. {self._place_for(extra[0])}")
        for parameter in self.typer.params:
            if (
                not isinstance(parameter, TyperArgument)
                and not parameter.multiple
                and parameter.name in given
            ):
                given[parameter.name] = _one_value(
                    parameter, self.roles[parameter.name], given[parameter.name]
                )
        return dict(given)

    def _place_for(self, word: str) -> str:
        if os.path.isfile(word):
            return f"To read that file: gratum read {word} | gratum {self.name} …"
        lists = any(
            isinstance(p, TyperArgument) and self.roles[p.name] is Role.FIELDS for p in self.typer.params
        )
        return "Put commas between fields, and no spaces." if lists else "Does something need quotes?"

    def step(self, given: Mapping[str, Any], scope: Scope) -> Step:
        for value in given.values():
            for word in value if isinstance(value, list | tuple) else [value]:
                conceal_url(str(word))
        context = typer.Context(self.typer)
        for parameter in self.typer.params:
            parameter.handle_parse_result(context, given, [])
        with _CONVERTING:
            values = self.typer.callback(**context.params)
        shared = _take(Shared, values)
        scope = scope.with_variables(dict(map(parse_assignment, shared.var or ())))
        values |= {key: _take(group, values) for key, group in self._groups.items()}
        opens = any(given.get(name or "") for name, role in self.roles.items() if role in _OPENING)
        hazards = {Hazard.INPUT} if opens else set()
        if self._takes_scope:
            imports = [*scope.imports, *(_take(Imports, values).imports or ())]
            values["scope"] = replace(scope, imports=imports, hazards=hazards)
            hazards |= {Hazard.EFFECTS} if imports else set()
        step = self.declaration.function(**values)
        step.settings = shared.settings(self.name, self._step_name(given), scope)
        step.settings.hazards = hazards
        return step

    def lists_with_wildcards(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in given.items()
            if self.roles[name] is Role.FIELDS
            and isinstance(value, str | list | tuple)
            and has_wildcard("".join(value))
        }

    def filled(self, given: Mapping[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        """Values go in after the words have their roles, so none can become an option or code."""
        filled = dict(given)
        for name, value in given.items():
            if isinstance(value, str | list | tuple) and self.roles[name] not in (Role.CODE, Role.PIPELINE):
                put = partial(_fill, variables=variables, role=self.roles[name])
                filled[name] = put(value) if isinstance(value, str) else list(map(put, value))
        return filled

    def _step_name(self, given: Mapping[str, Any]) -> str:
        first = next((p for p in self.typer.params if isinstance(p, TyperArgument)), None)
        value = given.get(first.name or "") if first and self.roles[first.name] is not Role.PIPELINE else None
        subject = value if isinstance(value, str) else " ".join(value or ())
        name = " ".join(redact(f"{self.name} {subject}").split())
        return name if len(name) <= _NAME_WIDTH else name[: _NAME_WIDTH - 1] + "…"


def _role_of(parameter: inspect.Parameter) -> Role:
    return next((note for note in get_args(parameter.annotation) if isinstance(note, Role)), Role.TEXT)


def _one_value(option: Any, role: Role, values: list[Any]) -> Any:
    """Lists of fields add up. Any other option may be repeated only with the same value."""
    distinct = list(dict.fromkeys(values))
    if role in (Role.FIELDS, Role.NAMES):
        return ",".join(distinct)
    if len(distinct) > 1:
        names = "/".join([*option.opts, *option.secondary_opts])
        raise UsageError(f"{names} is given more than once, with different values. Keep one.")
    return distinct[0]


def _fill(word: str, variables: Mapping[str, Any], role: Role) -> str:
    if role is Role.ASSIGNMENT and word.partition("=")[0].endswith(":"):  # NAME:=JSON
        return word
    escape: Callable[[str], str] = (
        (lambda text: text.replace("\\", "\\\\")) if role is Role.REPLACEMENT else str
    )
    return fill(word, variables, escape)


def _take(group: Any, values: dict[str, Any]) -> Any:
    return group(**{field.name: values.pop(field.name) for field in fields(group)})


command = cache(Command)


def declare(words: Words, scope: Scope, is_text: bool, matched: Mapping[str, Any] | None = None) -> Step:
    """The step for a command's name and arguments. In pipeline text, `{name}` is filled in.

    `matched` are its lists of fields, once the patterns in them have been matched.
    """
    if not words:
        raise UsageError("a step of the pipeline has no command.")
    found = command(words[0])
    try:
        given = found.split(words[1:])
        if is_text:
            own = found.filled({"var": given.get("var")}, scope.values)["var"] or ()
            scope = passing_on(given.get("var") or (), scope)
            filling = scope.with_variables(dict(map(parse_assignment, own)))
            confine(found.roles, given, filling)
            given = found.filled(given, filling.values)
            given = placed(found.roles, given, scope.folder) if scope.folder else given
        step = found.step({**given, **(matched or {})}, scope)
        if matched is None and step.takes_rows and (lists := found.lists_with_wildcards(given)):
            from gratum_cli.cli.patterns import with_patterns

            step = with_patterns(step, lists, partial(declare, words, scope, is_text))
    except Exception as error:
        failure = _usage(error, found.name, words) if hasattr(error, "format_message") else as_failure(error)
        failure.command = failure.command or found.name
        raise failure from failure.__cause__
    step.settings.recipe = partial(declare, words, scope, is_text, matched)
    return step


def stats_file(words: Words) -> str | None:
    """The value of --stats, in words that may not parse."""
    options = list(takewhile("--".__ne__, words))
    pairs = [*pairwise(options), *(word.partition("=")[::2] for word in options)]
    return next((value for option, value in pairs if option == "--stats" and value), None)


def _usage(error: Any, name: str, words: Words) -> Failure:
    from gratum_cli.cli.habits import advice

    message = " ".join(error.format_message().split())
    hint = advice(name, getattr(error, "option_name", "") if "No such option" in message else "", words)
    return UsageError(f"{message[0].lower()}{message[1:].rstrip('.')}. {hint} gratum {name} --help.")
