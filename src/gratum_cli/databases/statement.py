"""A user's SQL, with its :name parameters told apart from casts, quoted text and comments."""

import re
from collections.abc import Collection
from typing import NamedTuple

from gratum_cli.errors import UsageError

_PARAMETER = r"(?<![:\w]):(?P<name>[^\W\d]\w*)"
_READS = frozenset({"select", "with", "values", "table"})
_WRITES = frozenset({"insert", "update", "delete", "merge", "into"})
_MARKS = {"qmark": "?", "format": "%s", "pyformat": "%s", "numeric_dollar": "${}"}


class Syntax(NamedTuple):
    """Regexes for the parts of a dialect in which a colon means nothing."""

    quoted: str = r"""'[^']*'|"[^"]*"|`[^`]*`"""
    comment: str = r"--[^\n]*|/\*.*?\*/"


class Statement:
    def __init__(self, text: str, syntax: Syntax) -> None:
        self.text = text
        pattern = (
            rf"(?P<quoted>{syntax.quoted})|(?P<comment>{syntax.comment})|{_PARAMETER}|(?P<word>\w+)|[^\s;]"
        )
        self._tokens = tokens = [
            token for token in re.finditer(pattern, text, re.DOTALL) if not token["comment"]
        ]
        self.words = [token["word"].lower() for token in tokens if token["word"]]
        self._quoted = [token[0] for token in tokens if token["quoted"]]
        self._parameters = [token for token in tokens if token["name"]]
        self.names = [token["name"] for token in self._parameters]
        if not self.words:
            raise UsageError("the SQL is empty.")

    @property
    def only_reads(self) -> bool:
        """Whether it is a plain query, which a server-side cursor can run."""
        return (
            self.words[0] in _READS
            and all(
                word not in _WRITES or before in ("for", "key")  # as in FOR UPDATE
                for before, word in zip(self.words, self.words[1:])
            )
        )

    @property
    def bare(self) -> str:
        """Without a last semicolon or comment, so that it can stand inside another."""
        return self.text[: self._tokens[-1].end()]

    @property
    def with_nulls(self) -> str:
        """With NULL for each parameter, for where only the shape of its result matters."""
        text = self.text
        for parameter in reversed(self._parameters):
            text = f"{text[: parameter.start()]}NULL{text[parameter.end() :]}"
        return text

    @property
    def outer_words(self) -> list[str]:
        """Those outside any brackets."""
        words, depth = [], 0
        for token in self._tokens:
            depth += (token[0] == "(") - (token[0] == ")")
            if token["word"] and not depth:
                words.append(token["word"].lower())
        return words

    @property
    def refuses_transaction(self) -> bool:
        return self.words[0] in ("vacuum", "pragma", "attach", "detach") or "concurrently" in self.words

    def check_given(self, parameters: Collection[str]) -> None:
        self.check_unquoted({*parameters}.difference(self.names))
        for name in self.names:
            if name not in parameters:
                raise UsageError(f":{name} has no value. Give --param {name}=VALUE.")

    def check_unquoted(self, names: Collection[str]) -> None:
        for text in self._quoted:
            for found in re.finditer(_PARAMETER, text):
                if found["name"] in names:
                    raise UsageError(f"{found[0]} is a parameter, so it takes no quotes: {text}.")

    def for_driver(self, style: str) -> str:
        """With a positional mark, in this DB-API parameter style, for each of `names`."""
        mark = _MARKS.get(style, ":{}")
        percent = "%%" if mark == "%s" and self.names else "%"
        pieces, at = [], 0
        for number, parameter in enumerate(self._parameters, 1):
            pieces += [self.text[at : parameter.start()].replace("%", percent), mark.format(number)]
            at = parameter.end()
        return "".join(pieces) + self.text[at:].replace("%", percent)
