"""What may follow at the cursor. The completion scripts ask with `gratum --complete SHELL`.

The line comes in the variable GRATUM_LINE, which other users cannot see: it may hold a password.
"""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gratum_cli.cli import catalog
from gratum_cli.cli.reference import pages, typed_line
from gratum_cli.cli.reference.completions import SHELLS
from gratum_cli.cli.reference.pages import Page, Parameter
from gratum_cli.commands import Role
from gratum_cli.engine.words import Words
from gratum_cli.formats import READABLE, WRITABLE

_LISTS = re.compile(r"FIELDS|KEYS")
_ONE_FIELD = re.compile(r"\[?(FIELD|VALUE_FIELD|OLD=NEW)")
_EXPRESSIONS = re.compile(r"EXPR|AGGREGATE|TEMPLATE|SQL")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1251", "cp1252", "latin-1", "shift_jis", "gb18030")


class Offer(NamedTuple):
    kind: str  # files, which the shell finds itself; choices; or fields, after which no space is put
    rests: Sequence[str] = ()  # what may be added to the word


def answer(shell: str, text: str) -> str:
    """The kind of word, and then a line for each way to go on. Fish wants whole words, and quotes them."""
    escape = "`" if shell == "powershell" else "\\"
    steps, quote = typed_line.split(text, escape)
    offer = _offer(steps)
    word = re.sub(r"^--[\w-]+=", "", steps[-1][-1])
    if shell == "fish":
        return "\n".join([offer.kind, *(word + rest for rest in offer.rests if rest.isprintable())])
    splits_at_space = shell == "powershell" and not quote and "," in word  # even at one that is escaped
    rests = (rest for rest in offer.rests if not (splits_at_space and " " in rest))
    lines = (typed_line.escaped(rest, quote, escape) for rest in rests)
    # The mark keeps an empty rest from being lost.
    return "\n".join([offer.kind, *(f"+{line}" for line in lines if line is not None)])


def _offer(steps: list[Words]) -> Offer:
    *before, word = steps[-1]
    before = _from_command(before)
    if before in ([], ["help"]):
        return Offer("choices", _rests(word, [*catalog.modules(), *catalog.ALIASES]))
    if before == ["--completions"]:
        return Offer("choices", _rests(word, SHELLS))
    if not _is_command(before[0]) or before[-1] in ("<", ">"):
        return Offer("files")
    page = pages.page(before[0])
    if word.startswith("--") and "=" in word:
        flag, _, word = word.partition("=")
        before = [*before, flag]
    elif word.startswith("-"):
        return Offer("choices", _rests(word, (flag for p in page.options + page.shared for flag in p.flags)))
    parameter = _parameter_after(before[1:], page)
    if parameter and parameter.role is Role.PIPELINE:
        inner = _offer([*steps[:-1], before, *typed_line.split(word, "\\").steps])
        return Offer(inner.kind, [rest for rest in inner.rests if re.fullmatch(r"[\w./+-]*", rest)])
    if not parameter or parameter.takes_file:
        return Offer("files")
    if "=TYPE" in parameter.metavar and "=" in word:
        return Offer("choices", _rests(word.rpartition("=")[2], _types(page)))
    if choices := _choices(page, parameter):
        return Offer("choices", _rests(word, choices))
    return _fields(parameter, word, [*map(_from_command, steps[:-1]), before])


def _from_command(words: Words) -> Words:
    """Without `gratum` and what comes before it, or without the shell's alias for it."""
    starts = (at + 1 for at, word in enumerate(words) if os.path.basename(word) in ("gratum", "gratum.exe"))
    is_alias = [_is_command(word) for word in words[:2]] == [False, True]
    return words[next(starts, int(is_alias)) :]


def _is_command(word: str) -> bool:
    return catalog.real_name(word) in catalog.modules()


def _parameter_after(words: Words, page: Page) -> Parameter | None:
    valued = {flag: p for p in page.options + page.shared if p.metavar for flag in p.flags}
    position, rest = 0, iter(words)
    for word in rest:
        if (word in valued or word in ("<", ">")) and next(rest, None) is None:
            return valued.get(word)
        position += not word.startswith(("-", "<", ">"))
    if position < len(page.arguments):
        return page.arguments[position]
    return next((last for last in page.arguments[-1:] if "..." in last.metavar), None)


def _choices(page: Page, parameter: Parameter) -> Iterable[str]:
    match page.name, parameter.flags[-1] if parameter.flags else "", parameter.metavar:
        case ("to", "", _) | ("save", "--format", _):
            return [format.name for format in WRITABLE]
        case "as-date", "--format", _:
            return ["epoch", "epoch-ms", "excel"]
        case _, "--format", _:
            return [format.name for format in READABLE]
        case _, "--encoding", _:
            return _ENCODINGS
        case _, _, "METHOD":
            return ["GET", "POST", "PUT", "PATCH", "DELETE"]
        case _, _, "PHASE":
            from gratum_cli.etl.job import PHASES

            return PHASES
        case _, _, "ZONE":
            from zoneinfo import available_timezones

            return sorted(available_timezones())
    return parameter.choices


def _types(page: Page) -> Iterable[str]:
    from gratum_cli.quality.types import TYPES
    from gratum_cli.values.data_types import TYPE_NAMES

    return TYPES if page.name == "check" else re.findall(r"\b(?!or\b)[a-z]\w+", TYPE_NAMES)


def _fields(parameter: Parameter, word: str, steps: list[Words]) -> Offer:
    if _LISTS.search(parameter.metavar):
        *named, start = word.split(",")
        usable = r"[^,]+"
    elif _ONE_FIELD.match(parameter.metavar) and "=" not in word:
        named, start, usable = [], word, r".+"
    elif _EXPRESSIONS.search(parameter.metavar):
        named, start, usable = [], re.split(r"[^\w.]", word)[-1], r"(?!\d)[\w.]+"
    else:
        return Offer("choices")
    from gratum_cli.cli.reference.heads import fields_in

    names = [name for words in steps if words for name in fields_in(words)]
    return Offer("fields", _rests(start, (n for n in names if n not in named and re.fullmatch(usable, n))))


def _rests(start: str, words: Iterable[str]) -> list[str]:
    return [word.removeprefix(start) for word in dict.fromkeys(words) if word.startswith(start)]
