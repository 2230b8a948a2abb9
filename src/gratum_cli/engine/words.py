"""Pipeline text: split into words as a shell would, and `{name}` filled in without changing its shape."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from gratum_cli.errors import UsageError
from gratum_cli.values import to_text

_TOKEN = re.compile(r"""(?P<word>(?:[^\s'"|]+|'[^']*'|"[^"]*")+)|[|\n]|(?P<open>['"])""")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^\W\d]\w*)\}")
_URL = re.compile(r"[A-Za-z][\w+.-]*://")
_S3_KEY = re.compile(r"(\w+=)?s3://[^/]+/", re.I)  # which is written as it is, like a path

Words = list[str]


def split_pipelines(text: str, comments: bool = False) -> list[list[Words]]:
    """The pipelines of a text, one a line unless a `|` continues it, each as the words of its steps."""
    pipelines: list[list[Words]] = []
    piped, line_ended, at = False, True, 0
    while token := _TOKEN.search(text, at):
        at = token.end()
        if comments and token[0].startswith("#"):
            at = (text + "\n").index("\n", token.start())
        elif token["open"]:
            raise UsageError(f"a {token[0]} in the pipeline is never closed.")
        elif token[0] == "\n":
            line_ended = True
        elif token[0] == "|":
            if piped or not pipelines:
                raise UsageError("the pipeline has a | with no step before it.")
            piped = True
        else:
            if piped:
                pipelines[-1].append([])
            elif line_ended:
                pipelines.append([[]])
            piped = line_ended = False
            pipelines[-1][-1].append(_QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or "", token[0]))
    if piped or not pipelines:
        raise UsageError("the pipeline ends with a |." if piped else "the pipeline is empty.")
    return [[words[1:] if words[0] == "gratum" else words for words in steps] for steps in pipelines]


class Filled(str):
    """An argument with values put in. As a location, only its own text can make it a glob."""

    glob: str | None = None

    def __str__(self) -> str:
        return self  # the parser of arguments calls str(), which must not make it plain text


def placeholder_matches(word: str) -> list[re.Match[str]]:
    return [found for found in _PLACEHOLDER.finditer(word) if found[1]]


def placeholders(word: str) -> list[str]:
    return [found[1] for found in placeholder_matches(word)]


def fill(word: str, variables: Mapping[str, Any], escape: Callable[[str], str] = str) -> str:
    """Replace each `{name}`, once."""

    def filled(guard: Callable[[str], str]) -> str:
        def replacement(found: re.Match[str]) -> str:
            if not (name := found[1]):
                return found[0][0]
            if name not in variables:
                raise UsageError(
                    f"{{{name}}} has no value. Give --var {name}=VALUE, or write {{{{ for a brace."
                )
            text = to_text(variables[name])
            if not _URL.search(word, 0, found.start()) or _S3_KEY.match(word, 0, found.start()):
                return guard(text)
            from urllib.parse import quote

            return quote(text, safe="") if text.strip(".") else "%2E" * len(text)

        return _PLACEHOLDER.sub(replacement, word)

    if not placeholders(word):
        return filled(escape)
    import glob

    result = Filled(filled(escape))
    result.glob = filled(glob.escape) if glob.has_magic(word) else None
    return result
